package mysqlconn

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

// lookupTimeout bounds the name resolution for one group's seeds.
const lookupTimeout = time.Second

// A hostResolver returns the IP addresses of a host name, or none if it cannot resolve the name.
type hostResolver func(name string) []netip.Addr

// newHostResolver returns a resolver that uses DNS and the hosts file, until ctx is cancelled.
func newHostResolver(ctx context.Context) hostResolver {
	return func(name string) []netip.Addr {
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", name) // an unresolved name is compared as text
		for i, address := range addresses {
			addresses[i] = address.Unmap()
		}
		return addresses
	}
}

// resolveNothing is the resolver under which only equal spellings match.
func resolveNothing(string) []netip.Addr { return nil }

// An endpoint is a seed or a local address of Group Replication.
type endpoint struct {
	// name is in lower case. It is empty if the host is an IP address.
	name      string
	port      string
	addresses []netip.Addr
}

func parseEndpoint(text string) endpoint {
	text = strings.ToLower(strings.TrimSpace(text))
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host = text
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return endpoint{port: port, addresses: []netip.Addr{address.Unmap()}}
	}
	return endpoint{name: strings.TrimSuffix(host, "."), port: port}
}

// overlaps reports whether two endpoints have the same port, and the same name or a common IP address.
func (e endpoint) overlaps(other endpoint) bool {
	hasSameName := e.name != "" && e.name == other.name
	hasCommonAddress := slices.ContainsFunc(e.addresses, func(address netip.Addr) bool {
		return slices.Contains(other.addresses, address)
	})
	return e.port == other.port && (hasSameName || hasCommonAddress)
}

// isSameMember reports whether two seeds are one member. Two names must also begin with the same label, as db1 and
// db1.example.com do: the client may resolve the names of all members to one gateway.
func (e endpoint) isSameMember(other endpoint) bool {
	label, _, _ := strings.Cut(e.name, ".")
	otherLabel, _, _ := strings.Cut(other.name, ".")
	return e.overlaps(other) && (label == "" || otherLabel == "" || label == otherLabel)
}

// resolveEndpoints parses texts and resolves their names concurrently.
func resolveEndpoints(texts []string, resolve hostResolver) []endpoint {
	endpoints := make([]endpoint, len(texts))
	var lookups sync.WaitGroup
	for i, text := range texts {
		endpoints[i] = parseEndpoint(text)
		if name := endpoints[i].name; name != "" {
			lookups.Go(func() { endpoints[i].addresses = resolve(name) })
		}
	}
	lookups.Wait()
	return endpoints
}

// countConfiguredMembers returns how many different members the server's seeds and local address name.
// Spellings that cannot be shown to be one member count separately: too low a count would accept a minority.
func (s *serverState) countConfiguredMembers(resolve hostResolver) int {
	localAddress := s.Server["group_replication_local_address"]
	// The host that the member reports to its group is a second spelling of its local address.
	reportedAddress := net.JoinHostPort(s.members[s.uuid()].host, parseEndpoint(localAddress).port)
	seedTexts := strings.Fields(strings.ReplaceAll(s.Server["group_replication_group_seeds"], ",", " "))
	endpoints := resolveEndpoints(append([]string{localAddress, reportedAddress}, seedTexts...), resolve)
	localSpellings, seeds := endpoints[:2], endpoints[2:]

	var distinctSeeds []endpoint
	for _, seed := range seeds {
		if !slices.ContainsFunc(distinctSeeds, seed.isSameMember) {
			distinctSeeds = append(distinctSeeds, seed)
		}
	}
	for _, local := range localSpellings {
		if isAmongSeeds(local, distinctSeeds) {
			return len(distinctSeeds)
		}
	}
	return len(distinctSeeds) + 1
}

// isAmongSeeds reports whether local is one of seeds. An IP address that several seeds share identifies none.
func isAmongSeeds(local endpoint, seeds []endpoint) bool {
	matchCount := 0
	for _, seed := range seeds {
		if local.name != "" && local.name == seed.name && local.port == seed.port {
			return true
		}
		if local.overlaps(seed) {
			matchCount++
		}
	}
	return matchCount == 1
}
