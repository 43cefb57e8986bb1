package chaos

import (
	"context"
	"fmt"
	"slices"

	"example.com/seckill/internal/lab"
	"example.com/seckill/internal/lab/report"
)

// A labPool opens one lab per server kind on first use, and reuses it for later runs.
type labPool struct {
	program     string
	plannedRuns []Result
	openLabs    map[lab.ServerKind]*lab.Lab
}

func newLabPool(program string, plannedRuns []Result) *labPool {
	return &labPool{program: program, plannedRuns: plannedRuns, openLabs: map[lab.ServerKind]*lab.Lab{}}
}

// getLab returns the lab for kind. A new lab is prepared for every strategy that has a planned run on it.
func (p *labPool) getLab(ctx context.Context, kind lab.ServerKind, progress report.Progress) (*lab.Lab, error) {
	if openLab := p.openLabs[kind]; openLab != nil {
		return openLab, nil
	}
	progress.Step(fmt.Sprintf("preparing %s servers", kind), 0, 1)
	newLab, err := lab.Open(ctx, lab.Config{Kind: kind, Program: p.program})
	if err != nil {
		return nil, err
	}
	p.openLabs[kind] = newLab
	for _, strategy := range listStrategies() {
		isPlanned := slices.ContainsFunc(p.plannedRuns, func(run Result) bool {
			return run.Strategy == strategy && run.scenario.serverKind() == kind
		})
		if !isPlanned {
			continue
		}
		if err := newLab.PrepareStrategy(ctx, strategy); err != nil {
			return nil, fmt.Errorf("%s: %w", strategy, err)
		}
	}
	return newLab, nil
}

// closeLab closes the lab for kind, if one is open.
func (p *labPool) closeLab(kind lab.ServerKind) error {
	openLab := p.openLabs[kind]
	if openLab == nil {
		return nil
	}
	delete(p.openLabs, kind)
	return openLab.Close()
}
