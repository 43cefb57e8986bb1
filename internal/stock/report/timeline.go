package report

import "time"

// MaxTimelinePoints bounds the size of a timeline, however long its sale has run.
const MaxTimelinePoints = 120

const day = 24 * time.Hour

// roundSteps are step lengths that are easy to read on an axis. After the last, the step doubles.
var roundSteps = []time.Duration{
	100 * time.Millisecond, 200 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 15 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day,
}

// A Timeline is a histogram of the sold units, by the time of their allocation. Steps are aligned to the Unix epoch.
type Timeline struct {
	first      time.Time
	last       time.Time
	soldByStep map[int64]int64
}

// A Point is the sold units of the step that begins at At.
type Point struct {
	At   time.Time
	Sold int64
}

// extend makes the timeline cover the given interval.
func (t *Timeline) extend(first, last time.Time) {
	t.first = chooseEarlier(t.first, first)
	if last.After(t.last) {
		t.last = last
	}
}

func computeStepIndex(moment time.Time, step time.Duration) int64 {
	return moment.UnixMilli() / step.Milliseconds()
}

// Step returns the shortest step that needs at most [MaxTimelinePoints]. It is final once all lines have been added.
func (t *Timeline) Step() time.Duration {
	fits := func(step time.Duration) bool {
		return computeStepIndex(t.last, step)-computeStepIndex(t.first, step) < MaxTimelinePoints
	}
	for _, step := range roundSteps {
		if fits(step) {
			return step
		}
	}
	step := 2 * day
	for !fits(step) {
		step *= 2
	}
	return step
}

// Add counts the units of one step.
func (t *Timeline) Add(point Point) {
	if t.soldByStep == nil {
		t.soldByStep = map[int64]int64{}
	}
	t.soldByStep[computeStepIndex(point.At, t.Step())] += point.Sold
}

// Points returns every step from the first order to the last, including empty steps.
func (t *Timeline) Points() []Point {
	if t.first.IsZero() {
		return nil
	}
	step := t.Step()
	var points []Point
	for index := computeStepIndex(t.first, step); index <= computeStepIndex(t.last, step); index++ {
		start := time.UnixMilli(index * step.Milliseconds()).UTC()
		points = append(points, Point{At: start, Sold: t.soldByStep[index]})
	}
	return points
}
