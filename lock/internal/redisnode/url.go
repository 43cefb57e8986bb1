package redisnode

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// errInvalidURL replaces the errors of the URL parsers, which can contain the password.
var errInvalidURL = errors.New("not a valid Redis URL; the form is redis://[user:password@]host:port[/db] " +
	"or rediss://, with special characters in the password percent-encoded and only trusted, allow_eviction, " +
	"wait_for_replicas, cluster and go-redis's options after the ?")

// defaultClientOptions are the go-redis options that apply unless the URL sets them.
// A lock call must fail fast and without retries, because the Locker decides whether to repeat it.
var defaultClientOptions = map[string]string{
	"max_retries":             "-1",
	"dialer_retries":          "1",
	"dial_timeout":            "1s",
	"read_timeout":            "1s",
	"context_timeout_enabled": "true",
	"disable_identity":        "true",
	"protocol":                "2", // with RESP3, every call also polls its socket for push messages
}

// Dial returns a client that is configured for locks and connects on first use.
// The URL parameter master_name selects Sentinel, and cluster=true selects Cluster.
// The parameters trusted, allow_eviction and wait_for_replicas can each disable a safety check in settings.
func Dial(rawURL string, settings *Settings) (redis.UniversalClient, error) {
	parsedURL, err := url.Parse(rawURL)
	if err != nil {
		return nil, errInvalidURL
	}
	hasRedisScheme := parsedURL.Scheme == "redis" || parsedURL.Scheme == "rediss"
	if !hasRedisScheme || parsedURL.Hostname() == "" || parsedURL.Fragment != "" {
		return nil, errInvalidURL
	}

	query := parsedURL.Query()
	trusted, trustedErr := extractBoolParameter(query, "trusted", false)
	waitForReplicas, waitErr := extractBoolParameter(query, "wait_for_replicas", true)
	isCluster, clusterErr := extractBoolParameter(query, "cluster", false)
	allowEviction, evictionErr := extractBoolParameter(query, "allow_eviction", false)
	if err := errors.Join(trustedErr, waitErr, clusterErr, evictionErr); err != nil {
		return nil, err
	}
	settings.Trusted = settings.Trusted || trusted
	settings.AllowEviction = settings.AllowEviction || allowEviction
	settings.NoReplicaWait = settings.NoReplicaWait || !waitForReplicas

	for name, value := range defaultClientOptions {
		if !query.Has(name) {
			query.Set(name, value)
		}
	}
	parsedURL.RawQuery = query.Encode()
	switch {
	case query.Has("master_name"):
		return newSentinelClient(parsedURL.String())
	case isCluster:
		return newClusterClient(parsedURL.String())
	default:
		return newStandaloneClient(parsedURL.String())
	}
}

func newSentinelClient(clientURL string) (redis.UniversalClient, error) {
	options, err := redis.ParseFailoverURL(clientURL)
	if err != nil {
		return nil, errInvalidURL
	}
	if options.RouteByLatency || options.RouteRandomly || options.ReplicaOnly {
		return nil, errors.New("locks are kept on the primary, " +
			"so a Sentinel URL cannot have route_by_latency, route_randomly or replica_only")
	}
	return redis.NewFailoverClient(options), nil
}

func newClusterClient(clientURL string) (redis.UniversalClient, error) {
	options, err := redis.ParseClusterURL(clientURL)
	if err != nil {
		return nil, errInvalidURL
	}
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return redis.NewClusterClient(options), nil
}

func newStandaloneClient(clientURL string) (redis.UniversalClient, error) {
	options, err := redis.ParseURL(clientURL)
	if err != nil {
		return nil, errInvalidURL
	}
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return redis.NewClient(options), nil
}

// extractBoolParameter returns the value of the parameter name, or defaultValue if it is absent.
// It removes the parameter from query, because go-redis rejects unknown parameters.
func extractBoolParameter(query url.Values, name string, defaultValue bool) (bool, error) {
	if !query.Has(name) {
		return defaultValue, nil
	}
	value, err := strconv.ParseBool(query.Get(name))
	if err != nil {
		return false, fmt.Errorf("%s in a Redis URL must be true or false", name)
	}
	query.Del(name)
	return value, nil
}
