// Package markup turns plain text and Markdown into messages in Telegram's HTML.
// Formatting is kept apart from the text until a message is cut, so no cut can break a tag.
package markup

import (
	"html"
	"slices"
	"strings"
	"unicode/utf16"
)

// Text is formatted text of any length. The zero value is empty.
type Text struct {
	shown strings.Builder
	spans []span
}

// span is the formatting of the text from the end of the span before it.
type span struct {
	end  int
	tags []tag // Outermost first.
}

type tag struct{ open, shut string }

func named(name string) tag { return tag{"<" + name + ">", "</" + name + ">"} }

func anchor(address string) tag { return tag{`<a href="` + html.EscapeString(address) + `">`, "</a>"} }

// within adds a tag, unless one of its kind is open: Telegram nests none in itself.
func within(tags []tag, inner tag) []tag {
	if isOpen(tags, inner) {
		return tags
	}
	return append(slices.Clip(tags), inner)
}

// literal is within for code, which may be in a quotation but in no other formatting.
func literal(tags []tag, code tag) []tag {
	if quote := named("blockquote"); isOpen(tags, quote) {
		return []tag{quote, code}
	}
	return []tag{code}
}

func isOpen(tags []tag, kind tag) bool {
	return slices.ContainsFunc(tags, func(t tag) bool { return t.shut == kind.shut })
}

func (t *Text) write(s string, tags []tag) {
	if s == "" {
		return
	}
	t.shown.WriteString(s)
	if last := len(t.spans) - 1; last >= 0 && slices.Equal(t.spans[last].tags, tags) {
		t.spans = t.spans[:last]
	}
	t.spans = append(t.spans, span{t.shown.Len(), tags})
}

func (t *Text) append(other *Text) {
	start := 0
	for _, s := range other.spans {
		t.write(other.shown.String()[start:s.end], s.tags)
		start = s.end
	}
}

func clean(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\ufffd"), "\r\n", "\n")
}

// Plain adds text that is shown as it is.
func (t *Text) Plain(s string) { t.write(clean(s), nil) }

// Bold adds bold text.
func (t *Text) Bold(s string) { t.write(clean(s), []tag{named("b")}) }

// Link adds a label that opens an address, or both as text if Telegram would drop the address.
func (t *Text) Link(label, address string) {
	if isLinkable(address) {
		t.write(clean(label), []tag{anchor(clean(address))})
	} else {
		t.Plain(label + ": " + address)
	}
}

// Break ends the line, unless there is no text yet.
func (t *Text) Break() {
	if t.shown.Len() > 0 {
		t.write("\n", nil)
	}
}

// isLinkable admits web addresses on a dotted host. Telegram silently unlinks the rest, such as paths and localhost.
func isLinkable(address string) bool {
	scheme, rest, _ := strings.Cut(address, "://")
	host := rest[:strings.IndexAny(rest+"/", "/?#")]
	return (scheme == "https" || scheme == "http") && strings.Contains(host, ".") && len(address) <= 2000 &&
		!strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' })
}

// Units is the length of s as Telegram counts it.
func Units(s string) (count int) {
	for _, r := range s {
		count += utf16.RuneLen(r)
	}
	return count
}
