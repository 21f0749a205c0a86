package ilink

import (
	"context"
	"errors"
)

// Recipient is a user, with the context token of their newest message.
type Recipient struct {
	User         string
	ContextToken string
}

// Text makes an item of text.
func Text(text string) Item {
	return Item{Type: itemText, Text: &TextItem{Text: text}}
}

// Send sends one item, once. The gateway drops a repeat of clientID, so reuse
// it only for the same item. An empty id with no error means that the gateway
// did not confirm the message, and may have dropped it.
func (c *Client) Send(ctx context.Context, to Recipient, clientID string, item Item) (ID, error) {
	var answer struct {
		ID ID `json:"message_id"`
	}
	err := c.call(ctx, "sendmessage", sendTimeout, fields{"msg": fields{
		"from_user_id":  "",
		"to_user_id":    to.User,
		"client_id":     clientID,
		"message_type":  fromBot,
		"message_state": stateFinished,
		"context_token": to.ContextToken,
		"item_list":     []Item{item},
	}}, &answer)
	return answer.ID, err
}

// TypingTicket fetches the ticket that Typing needs for a user.
func (c *Client) TypingTicket(ctx context.Context, to Recipient) (string, error) {
	var answer struct {
		Ticket string `json:"typing_ticket"`
	}
	err := c.call(ctx, "getconfig", controlTimeout, fields{"ilink_user_id": to.User, "context_token": to.ContextToken}, &answer)
	if err == nil && answer.Ticket == "" {
		err = errors.New("getconfig: the answer has no typing ticket")
	}
	return answer.Ticket, err
}

// Typing shows or clears the typing sign. It fades after a few seconds, and
// spends none of the send allowance.
func (c *Client) Typing(ctx context.Context, user, ticket string, on bool) error {
	status := 2
	if on {
		status = 1
	}
	return c.call(ctx, "sendtyping", controlTimeout, fields{"ilink_user_id": user, "typing_ticket": ticket, "status": status}, nil)
}
