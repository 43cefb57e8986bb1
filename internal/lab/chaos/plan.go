package chaos

import (
	"fmt"
	"slices"
	"strings"

	"example.com/seckill/internal/lab"
	"example.com/seckill/internal/locking"
	"example.com/seckill/internal/settings"
	"example.com/seckill/internal/stock/engine"
)

// listStrategies returns the names of the lock strategies and of the baselines.
func listStrategies() []string { return slices.Concat(locking.Names(), locking.Baselines()) }

// listAllRuns returns an empty Result for each scenario, strategy and mode, in the order of execution.
func listAllRuns() []Result {
	var runs []Result
	for _, scenario := range listScenarios() {
		for _, strategy := range scenario.strategies {
			for _, mode := range scenario.listModes(strategy) {
				runs = append(runs, Result{
					Scenario: scenario.name,
					Strategy: strategy,
					Mode:     mode,
					Variant:  scenario.variant,
					scenario: scenario,
				})
			}
		}
	}
	return runs
}

// planRuns returns the runs that options select.
func planRuns(options Options) ([]Result, error) {
	scenarioNames, err := settings.ParseChoices("scenario", options.Scenarios, ScenarioNames())
	if err != nil {
		return nil, err
	}
	strategies, err := settings.ParseChoices("strategy", options.Strategies, listStrategies())
	if err != nil {
		return nil, err
	}

	var runs []Result
	for _, run := range listAllRuns() {
		if !matchesFilter(scenarioNames, run.Scenario) || !matchesFilter(strategies, run.Strategy) {
			continue
		}
		if !options.Quick || isInQuickPlan(run, runs) {
			runs = append(runs, run)
		}
	}
	if len(runs) == 0 {
		return nil, fmt.Errorf("none of the selected scenarios applies to the strategies %s",
			strings.Join(strategies, ", "))
	}
	return runs, nil
}

// matchesFilter reports whether filter contains name. An empty filter matches every name.
func matchesFilter(filter []string, name string) bool {
	return len(filter) == 0 || slices.Contains(filter, name)
}

// isInQuickPlan reports whether --quick adds run to the planned runs. It keeps the first run of each scenario in
// the batched mode, and the first in another mode if that must oversell.
func isInQuickPlan(run Result, planned []Result) bool {
	if run.Mode != engine.Batched && run.scenario.expected != expectOversell {
		return false
	}
	return !slices.ContainsFunc(planned, func(other Result) bool {
		return other.Scenario == run.Scenario && other.Mode == run.Mode
	})
}

// ownFaults maps a strategy to the scenario that breaks the component that the strategy depends on most.
// The strategies on the RedLock nodes need no entry: see getOwnFault.
var ownFaults = map[string]string{
	locking.MySQL:        "database-crash",
	locking.Redis:        "redis-failover",
	locking.MySQLTable:   "paused-holder",
	locking.ZooKeeper:    "zookeeper-session",
	locking.Optimistic:   "database-crash",
	locking.Conditional:  "database-crash",
	locking.SkipLocked:   "database-crash",
	locking.RedisCounter: "counter-failover",
}

func getOwnFault(strategy string) string {
	if slices.Contains(locking.NamesOnRedLockNodes(), strategy) {
		return "redlock-amnesia"
	}
	return ownFaults[strategy]
}

// planOwnFaults returns one run for each strategy and mode in benchRuns, with its scenario from getOwnFault.
func planOwnFaults(benchRuns []lab.Run) []Result {
	var runs []Result
	for _, run := range listAllRuns() {
		wasBenchmarked := slices.ContainsFunc(benchRuns, func(benchRun lab.Run) bool {
			return benchRun.StrategyLabel() == run.StrategyLabel()
		})
		if wasBenchmarked && run.scenario.title() == getOwnFault(run.Strategy) {
			runs = append(runs, run)
		}
	}
	return runs
}
