package birthday

import "time"

// A Status is the delivery state of one customer's greeting in one year.
type Status string

const (
	// Sent means that the gateway accepted the message.
	Sent Status = "sent"
	// Unknown is stored before each send, so it remains after a crash or a timeout.
	Unknown Status = "unknown"
	// Retrying means that no attempt has delivered the message, and that the greeting is still due.
	Retrying Status = "retrying"
	// Failed means that the gateway rejected the message permanently.
	Failed Status = "failed"
	// Missed means that the send window ended before the message was sent.
	Missed Status = "missed"
	// Shared means that another customer's greeting covers the same phone number and birthday.
	Shared Status = "shared"
)

// A Greeting is one customer's birthday in one year.
type Greeting struct {
	CustomerID string
	Name       string
	Phone      string
	Timezone   string
	BirthMonth int
	BirthDay   int
	// CreatedAtMs is when the customer was first imported.
	CreatedAtMs int64
	// Status is empty, and Attempts is 0, if the greeting has no stored row.
	Status      Status
	Attempts    int
	Detail      string
	UpdatedAtMs int64

	Year int `gorm:"-"`
	// windowEnd is the exclusive end of the send window.
	windowEnd time.Time
}

func (g *Greeting) isExpired(now time.Time) bool { return !now.Before(g.windowEnd) }

// An outcome is the result of one send attempt, or the reason why there is no attempt.
type outcome struct {
	status Status
	detail string
	// retryDelay is how long no request may be sent to the gateway.
	retryDelay time.Duration
	// mayBeRecipientError is set for a rejection that may apply only to this phone number.
	mayBeRecipientError bool
}

var (
	outcomeSending = outcome{status: Unknown, detail: "the send began, and no outcome was recorded"}
	outcomeShared  = outcome{status: Shared, detail: "another customer has the same number and birthday"}
)
