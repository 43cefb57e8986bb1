package report

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/jedib0t/go-pretty/v6/progress"
	"golang.org/x/term"
)

// Progress displays the steps of a load test. Step is called before each step, with the number already done.
type Progress interface {
	Step(description string, done, total int)
	Close()
}

// NewProgress returns a progress bar if out is a terminal, and otherwise a Progress that writes one line per step.
func NewProgress(out io.Writer) Progress {
	if file, isFile := out.(*os.File); !isFile || !term.IsTerminal(int(file.Fd())) {
		return progressLines{out: out}
	}
	bar := &progressBar{
		writer:     progress.NewWriter(),
		tracker:    &progress.Tracker{Total: 1},
		renderDone: make(chan struct{}),
	}
	bar.writer.SetOutputWriter(out)
	bar.writer.SetAutoStop(true)
	bar.writer.SetMessageLength(36)
	bar.writer.SetTrackerLength(22)
	bar.writer.SetTrackerPosition(progress.PositionRight)
	bar.writer.SetUpdateFrequency(100 * time.Millisecond)
	style := bar.writer.Style()
	style.Options.DoneString = ""
	style.Visibility.Value = false
	style.Visibility.Percentage = false
	style.Options.TimeInProgressPrecision = time.Second
	style.Options.TimeDonePrecision = time.Second
	bar.writer.AppendTracker(bar.tracker)
	go func() {
		defer close(bar.renderDone)
		bar.writer.Render()
	}()
	return bar
}

type progressLines struct{ out io.Writer }

func (p progressLines) Step(description string, done, total int) {
	if total > 1 {
		description = fmt.Sprintf("[%d/%d] %s", done+1, total, description)
	}
	_, _ = fmt.Fprintln(p.out, description)
}

func (progressLines) Close() {}

type progressBar struct {
	writer     progress.Writer
	tracker    *progress.Tracker
	renderDone chan struct{}
}

func (p *progressBar) Step(description string, done, total int) {
	p.tracker.UpdateMessage(description)
	p.tracker.UpdateTotal(int64(total))
	p.tracker.SetValue(int64(done))
}

func (p *progressBar) Close() {
	p.tracker.MarkAsDone()
	<-p.renderDone
}
