// Package locking turns the name of a strategy, and the addresses of its servers, into an [engine.Strategy].
// Each strategy has one file, and one row in the table below.
package locking

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// strategies lists all strategies that can run a sale, in the order in which they are shown.
var strategies = []descriptor{
	mysqlStrategy,
	redisStrategy,
	redlockStrategy,
	redsyncStrategy,
	mysqlTableStrategy,
	zooKeeperStrategy,
}

// A descriptor defines one strategy. At most one of openDriver and openLeases is set.
// With neither, the strategy takes no lease, and the engine locks rows.
type descriptor struct {
	name string
	// description is one sentence, for the dashboard and the lab's reports.
	description string
	servers     serverSetting
	// openDriver is for a strategy that runs on a driver of package lock.
	openDriver openDriverFunc
	// openLeases is for a strategy with a lock client of its own. addresses is the value of its server setting.
	openLeases func(addresses string, config Config) (leaseClient, error)
}

// An openDriverFunc returns a driver for leases of the given TTL, without contacting its servers.
type openDriverFunc func(addresses string, namespace Namespace, ttl time.Duration) (Backend, error)

func findStrategy(name string) (descriptor, bool) {
	index := slices.IndexFunc(strategies, func(strategy descriptor) bool { return strategy.name == name })
	if index < 0 {
		return descriptor{}, false
	}
	return strategies[index], true
}

func listNames(matches func(descriptor) bool) []string {
	var names []string
	for _, strategy := range strategies {
		if matches(strategy) {
			names = append(names, strategy.name)
		}
	}
	return names
}

// Names lists the strategies that can run a sale.
func Names() []string { return listNames(func(descriptor) bool { return true }) }

// Backends lists the strategies that run on a driver of package lock.
func Backends() []string {
	return listNames(func(strategy descriptor) bool { return strategy.openDriver != nil })
}

// NamesOnRedLockNodes lists the strategies that use SECKILL_REDLOCK_URLS.
func NamesOnRedLockNodes() []string {
	return listNames(func(strategy descriptor) bool { return strategy.servers.variable == redlockServers.variable })
}

// Describe returns one sentence about a strategy in [Names], and otherwise an empty string.
func Describe(name string) string {
	strategy, _ := findStrategy(name)
	return strategy.description
}

// UsesRedis reports whether a strategy's lock servers are Redis servers.
func UsesRedis(name string) bool {
	strategy, _ := findStrategy(name)
	return strategy.servers.isRedis
}

func newUnknownStrategyError(name string) error {
	advice := "set SECKILL_LOCK_STRATEGY to one of " + strings.Join(Names(), ", ")
	if IsBaseline(name) {
		return fmt.Errorf("%s is a design that the lab compares the locks with, and cannot run the service; "+
			"see it with `seckill bench --servers local --strategies mysql,%[1]s`, or %s", name, advice)
	}
	return fmt.Errorf("there is no lock strategy %q; %s", name, advice)
}
