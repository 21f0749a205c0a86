package telegram

import (
	"errors"
	"net/http"
	"time"

	"earshot/internal/channel"
)

const (
	checkNetwork = "check the network, and the channel's `proxy` and `api_base`"
	displaced    = "terminated by other getUpdates"
)

// classify says what a failed call means for the outbox and for the owner.
func classify(err error) *channel.Error {
	if known, ok := errors.AsType[*channel.Error](err); ok {
		return known
	}
	failure := &channel.Error{Class: channel.Passing, Cause: err.Error(), Cure: checkNetwork}
	r, ok := errors.AsType[*refusal](err)
	switch {
	case !ok:
	case r.Status == http.StatusTooManyRequests:
		failure.Class, failure.Cure = channel.Throttled, "none is needed: Earshot waits as long as Telegram asks"
		failure.After = time.Duration(r.Parameters.RetryAfter) * time.Second
	case r.Status == http.StatusRequestEntityTooLarge:
		failure.Class, failure.Cure = channel.Refused, ""
	case r.Description == "" || r.Status >= http.StatusInternalServerError:
		// A gateway, a proxy or a login page answered, which says nothing about the message.
	case r.Status == http.StatusUnauthorized, r.Status == http.StatusNotFound:
		failure.Class, failure.Cause = channel.Setup, "Telegram does not accept the bot token"
		failure.Cure = "get the token from @BotFather, and run `earshot pair telegram --token -`"
	case says(err, displaced):
		failure.Cause, failure.Cure = "another program is reading this bot's messages", "stop it, or give Earshot a bot of its own"
	case r.Status == http.StatusConflict:
		return webhookActive()
	case r.Parameters.MigrateTo != 0:
		failure.Class, failure.Cure = channel.Setup, "the group has a new number; set chat_id = "+number(r.Parameters.MigrateTo)
	case says(err, "chat not found"):
		failure.Class, failure.Cure = channel.Setup, "check chat_id; then open the bot in Telegram and press Start, or add it to the group"
	case r.Status == http.StatusForbidden, says(err, "not enough rights"):
		failure.Class, failure.Cure = channel.Refused, "open the bot in Telegram and press Start or Restart, or let it write in the group"
	default:
		failure.Class, failure.Cure = channel.Refused, ""
	}
	return failure
}

func webhookActive() *channel.Error {
	return &channel.Error{
		Class: channel.Setup, Cause: "another program gets this bot's messages, through a webhook",
		Cure: "give Earshot a bot of its own, or run `earshot pair telegram --take-over`",
	}
}
