// Package health is how each running part says whether it works, and if not, why and what to do.
package health

import "time"

// Level is a part's light.
type Level string

// The levels.
const (
	Green  Level = "running"
	Yellow Level = "needs-credential"
	Red    Level = "stopped"
)

// Report is the health of a channel or a listener. It never holds a secret or anybody's text.
type Report struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Level Level  `json:"state"`
	Cause string `json:"cause,omitempty"`
	Cure  string `json:"cure,omitempty"`
	// Errors counts the failures since the last success.
	Errors   int       `json:"consecutiveErrors"`
	LastPoll time.Time `json:"lastPoll,omitzero"`
	Backlog  int       `json:"backlog"`
	Fallback bool      `json:"fallback,omitempty"`
	// TwoWay means that the owner can answer on this channel.
	TwoWay bool `json:"twoWay,omitempty"`
}
