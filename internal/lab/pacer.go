package lab

import "time"

// A pacer implements vegeta.Pacer.
type pacer struct {
	// maxRequests is 0 for no limit.
	maxRequests int
	// rate is in requests per second, or 0 to send without pauses.
	rate int
}

func (p pacer) Pace(elapsed time.Duration, sentCount uint64) (wait time.Duration, stop bool) {
	if p.rate > 0 {
		wait = p.computeSendOffset(sentCount) - elapsed
	}
	return wait, p.maxRequests > 0 && sentCount >= uint64(p.maxRequests)
}

func (p pacer) Rate(time.Duration) float64 { return float64(p.rate) }

// computeSendOffset returns how long after the start a request is due. rate must be positive.
func (p pacer) computeSendOffset(requestIndex uint64) time.Duration {
	return time.Duration(requestIndex) * time.Second / time.Duration(p.rate)
}
