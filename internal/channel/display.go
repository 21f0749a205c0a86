package channel

import "context"

// Mood is what the agents are doing, at a glance. It carries nobody's text.
type Mood string

// The moods.
const (
	Idle     Mood = "idle"
	Thinking Mood = "thinking"
	Waiting  Mood = "waiting"
	Success  Mood = "success"
	Failure  Mood = "error"
)

// Display shows the present mood at the desk. It takes no notices, so it never counts as a delivery.
type Display interface {
	// Show makes one quick attempt. A display that is switched off is no error.
	Show(ctx context.Context, mood Mood) error
}
