package telegramtest

import (
	"fmt"
	"slices"
	"strings"
)

// Message is a copy of a message as it was when it was read. IDs rise across all chats and senders.
type Message struct {
	ID, Chat int64
	Topic    int64 // 0 outside a forum's topic.
	// Text is what the phone shows, or the caption; Raw is what the bot sent, markup included.
	Text, Raw string
	Entities  []Entity
	Buttons   [][]Button
	File      *File
	Photo     bool
	// Silent means that it made no sound; Preview, that Telegram may fetch its links.
	Silent, Preview bool
	Edits           int
	Deleted         bool

	fromBot bool
	user    int64
}

// Button is a button under a message.
type Button struct {
	Label string `json:"text"`
	Data  string `json:"callback_data"`
}

// File is a document or a picture.
type File struct {
	Name    string
	Content []byte
}

// Labels lists the labels of the message's buttons.
func (m Message) Labels() (labels []string) {
	for _, button := range slices.Concat(m.Buttons...) {
		labels = append(labels, button.Label)
	}
	return labels
}

// Button finds the button with a label, or else the first whose label contains it.
func (m Message) Button(label string) (Button, bool) {
	at := slices.Index(m.Labels(), label)
	if at < 0 {
		at = slices.IndexFunc(m.Labels(), func(l string) bool { return strings.Contains(l, label) })
	}
	if at < 0 {
		return Button{}, false
	}
	return slices.Concat(m.Buttons...)[at], true
}

// Has reports whether the text, or the file's name, contains all the parts.
func (m Message) Has(parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool {
		return !strings.Contains(m.Text, part) && (m.File == nil || !strings.Contains(m.File.Name, part))
	})
}

// Matching returns the messages on show that have all the parts.
func (p Phone) Matching(parts ...string) []Message {
	return slices.DeleteFunc(p.Messages(), func(m Message) bool { return !m.Has(parts...) })
}

// WaitFor waits until a message on show matches, and returns the oldest that does.
func (p Phone) WaitFor(what string, matches func(Message) bool) (found Message) {
	p.server.t.Helper()
	if !p.server.await(func() bool {
		messages := p.Messages()
		at := slices.IndexFunc(messages, matches)
		if at >= 0 {
			found = messages[at]
		}
		return at >= 0
	}) {
		p.server.t.Fatalf("telegram: gave up waiting for %s; the chat shows:\n%s", what, p.Screen())
	}
	return found
}

// Wait waits for a message that has all the parts, new or edited.
func (p Phone) Wait(parts ...string) Message {
	p.server.t.Helper()
	return p.WaitAfter(Message{}, parts...)
}

// WaitAfter is Wait for a message sent after another, such as the one that Say returned.
func (p Phone) WaitAfter(earlier Message, parts ...string) Message {
	p.server.t.Helper()
	return p.WaitFor(fmt.Sprintf("a message with %q", parts), func(m Message) bool { return m.ID > earlier.ID && m.Has(parts...) })
}

// WaitButton waits for a message with a button whose label contains label, and whose text has all the parts.
func (p Phone) WaitButton(label string, parts ...string) Message {
	p.server.t.Helper()
	return p.WaitFor(fmt.Sprintf("a button %q under %q", label, parts), func(m Message) bool {
		_, found := m.Button(label)
		return found && m.Has(parts...)
	})
}

// WaitEdit waits until a message has been edited since it was read, and has all the parts.
func (p Phone) WaitEdit(old Message, parts ...string) Message {
	p.server.t.Helper()
	return p.WaitFor(fmt.Sprintf("message %d to be edited to %q", old.ID, parts), func(m Message) bool {
		return m.ID == old.ID && m.Edits > old.Edits && m.Has(parts...)
	})
}

// Screen is the chat as text, for a failure's report.
func (p Phone) Screen() string {
	var screen strings.Builder
	for _, m := range p.Messages() {
		fmt.Fprintf(&screen, "#%d %.600q %q", m.ID, m.Text, m.Labels())
		if m.File != nil {
			fmt.Fprintf(&screen, " file %q", m.File.Name)
		}
		screen.WriteByte('\n')
	}
	return screen.String()
}
