package ilink

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"
)

const (
	defaultPollWait = 35 * time.Second
	maxPollWait     = 5 * time.Minute
	pollMargin      = 5 * time.Second
)

// Position is where the next poll starts. The zero value is the beginning.
type Position struct {
	Cursor string
	Wait   time.Duration // how long the gateway said that it holds a poll
}

// Poll waits for the users' messages after a position, and returns the position
// after them. A poll that times out is an empty one.
func (c *Client) Poll(ctx context.Context, at Position) ([]Message, Position, error) {
	var answer struct {
		Messages  []json.RawMessage `json:"msgs"`
		Cursor    string            `json:"get_updates_buf"`
		WaitMilli Number            `json:"longpolling_timeout_ms"`
	}
	timeout := cmp.Or(at.Wait, defaultPollWait) + pollMargin
	started := time.Now()
	err := c.call(ctx, "getupdates", timeout, fields{"get_updates_buf": at.Cursor}, &answer)
	// A dial that times out is the same error, but comes sooner and is an outage.
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil && time.Since(started) >= timeout {
		return nil, at, nil
	}
	if err != nil {
		return nil, at, err
	}
	at.Cursor = cmp.Or(answer.Cursor, at.Cursor)
	if answer.WaitMilli > 0 {
		at.Wait = time.Duration(min(int64(answer.WaitMilli), maxPollWait.Milliseconds())) * time.Millisecond
	}
	return decodeMessages(answer.Messages), at, nil
}

// decodeMessages reads each message by itself, so that an odd one cannot block
// the batch. It leaves out the bot's own messages and those with no sender.
func decodeMessages(raw []json.RawMessage) []Message {
	var messages []Message
	for _, data := range raw {
		var m Message
		if json.Unmarshal(data, &m) != nil {
			m = salvage(data)
		}
		if m.From != "" && m.Type != fromBot {
			messages = append(messages, m)
		}
	}
	return messages
}

// salvage reads the fields of a message one by one, and keeps those that it can.
func salvage(data json.RawMessage) Message {
	var m Message
	var members map[string]json.RawMessage
	_ = json.Unmarshal(data, &members) // not an object: no sender, so it is dropped
	for name, value := range members {
		one, _ := json.Marshal(map[string]json.RawMessage{name: value})
		if json.Unmarshal(one, &m) != nil && name == "group_id" {
			return Message{} // it must not pass for a private message
		}
	}
	return m
}

// Announce tells the gateway that polling starts, or that it has ended.
func (c *Client) Announce(ctx context.Context, polling bool) error {
	endpoint := "msg/notifystop"
	if polling {
		endpoint = "msg/notifystart"
	}
	return c.call(ctx, endpoint, controlTimeout, fields{}, nil)
}
