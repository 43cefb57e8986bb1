package events

const (
	// A receiver with server errors is more often down than overloaded. So the page size is reduced only after
	// serverErrorsToShrink such errors, on bodies larger than the 20 KB that Standard Webhooks recommends.
	serverErrorsToShrink = 3
	recommendedBodyBytes = 20_000

	// minGrowthThreshold and maxGrowthThreshold bound [pageSizer.growthThreshold] after a reduction.
	minGrowthThreshold = 4
	maxGrowthThreshold = 256
)

// A pageSizer adapts the number of events per request to the receiver's capacity. It halves the limit after a failure
// that the size may have caused, and doubles it after growthThreshold full pages were delivered. Each doubling that
// fails doubles growthThreshold, because a timeout costs the receiver and the feed 15 s.
type pageSizer struct {
	limit           int
	growthThreshold int
	// fullPageCount is the number of full pages that were delivered since limit last changed.
	fullPageCount int
	// isProbing is set from a doubling until a full page of that size is delivered or fails.
	isProbing        bool
	serverErrorCount int
}

func newPageSizer() pageSizer {
	return pageSizer{limit: maxPageSize, growthThreshold: minGrowthThreshold}
}

func (s *pageSizer) recordSuccess(eventCount int) {
	s.serverErrorCount = 0
	if eventCount < s.limit {
		return // a partial page is no evidence about larger pages
	}
	if s.isProbing {
		s.growthThreshold = 1 // the receiver has recovered, so the limit can grow quickly
	}
	s.fullPageCount++
	s.isProbing = s.fullPageCount >= s.growthThreshold && s.limit < maxPageSize
	if s.isProbing {
		s.limit = min(2*s.limit, maxPageSize)
		s.fullPageCount = 0
	}
}

// recordFailure reports whether it has reduced the limit below eventCount, the size of the page that failed.
func (s *pageSizer) recordFailure(kind failureKind, eventCount, bodyBytes int) (isReduced bool) {
	if kind == failureServerError && bodyBytes > recommendedBodyBytes {
		s.serverErrorCount++
	}
	isSizeRelated := kind == failureTooLarge || kind == failureTimeout || s.serverErrorCount >= serverErrorsToShrink
	if !isSizeRelated || eventCount == 1 {
		return false
	}
	threshold := s.growthThreshold
	if s.isProbing {
		threshold *= 2
	}
	*s = pageSizer{limit: eventCount / 2, growthThreshold: min(max(minGrowthThreshold, threshold), maxGrowthThreshold)}
	return true
}
