package wechat

import (
	"context"
	"time"

	"earshot/internal/channel/wechat/ilink"
)

// ticketLife is the shortest that a typing ticket is known to last.
const ticketLife = 10 * time.Minute

type ticket struct {
	bot, value string
	fetched    time.Time
}

// Typing implements channel.Chat. It is the only sign of progress, because it spends no allowance.
func (c *Channel) Typing(ctx context.Context, chat string, on bool) {
	if c.Check() != nil {
		return
	}
	l := *c.login.Load()
	stored, _ := c.tickets.Load(chat)
	t, _ := stored.(ticket)
	if t.bot != l.BotID || time.Since(t.fetched) > ticketLife {
		all, err := loadAllowances(c.env.DB, l)
		if err != nil || all.Chats[chat].Token == "" {
			return
		}
		t = ticket{bot: l.BotID, fetched: time.Now()}
		if t.value, err = c.client(l).TypingTicket(ctx, ilink.Recipient{User: chat, ContextToken: all.Chats[chat].Token}); err != nil {
			return
		}
		c.tickets.Store(chat, t)
	}
	if c.client(l).Typing(ctx, chat, t.value, on) != nil {
		c.tickets.Delete(chat)
	}
}
