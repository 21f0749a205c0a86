package markup

import (
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Markdown adds rendered Markdown. Only marks are taken away, never words.
func (t *Text) Markdown(markdown string) {
	markdown = clean(markdown)
	for paragraph := range strings.SplitSeq(markdown, "\n\n") {
		if strings.Count(paragraph, "[")+strings.Count(paragraph, "*")+strings.Count(paragraph, "_") > maxMarks {
			t.write(markdown, nil)
			return
		}
	}
	t.render(documentParser(), markdown, nil)
}

// maxMarks bounds the parser's time, which grows with the square of a paragraph's unmatched marks.
// A text with more is data rather than prose, and is shown as it is.
const maxMarks = 4000

func (t *Text) render(syntax parser.Parser, markdown string, tags []tag) {
	source := []byte(markdown)
	renderer{out: t, source: source, tags: tags}.blocks(syntax.Parse(text.NewReader(source)))
}

// renderer is passed by value, so what a node changes applies to its children only.
type renderer struct {
	out    *Text
	source []byte
	tags   []tag
	indent string
}

// maxIndent keeps deep lists readable on a phone.
const maxIndent = 12

func (r renderer) write(s string) { r.out.write(s, r.tags) }

func (r renderer) in(inner tag) renderer {
	r.tags = within(r.tags, inner)
	return r
}

func (r renderer) blocks(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if node != parent.FirstChild() {
			if node.HasBlankPreviousLines() {
				r.write("\n")
			}
			r.write("\n")
			if node.Kind() != ast.KindFencedCodeBlock && node.Kind() != ast.KindCodeBlock {
				r.write(r.indent)
			}
		}
		r.block(node)
	}
}

func (r renderer) block(node ast.Node) {
	switch node := node.(type) {
	case *ast.Heading:
		r.in(named("b")).inlines(node)
	case *ast.ThematicBreak:
		r.write("———")
	case *ast.Blockquote:
		r.in(named("blockquote")).blocks(node)
	case *ast.List:
		r.list(node)
	case *ast.FencedCodeBlock:
		info := ""
		if node.Info != nil {
			info = string(node.Info.Value(r.source))
		}
		r.code(info, string(node.Lines().Value(r.source)))
	case *ast.CodeBlock:
		r.code("", string(node.Lines().Value(r.source)))
	case *table:
		r.table(node.rows)
	default:
		r.inlines(node)
	}
}

func (r renderer) list(list *ast.List) {
	inner, number := r, list.Start
	if len(inner.indent) < maxIndent {
		inner.indent += "   "
	}
	for item := list.FirstChild(); item != nil; item, number = item.NextSibling(), number+1 {
		if item != list.FirstChild() {
			r.write("\n" + r.indent)
		}
		if list.IsOrdered() {
			r.write(strconv.Itoa(number) + ". ")
		} else {
			r.write("• ")
		}
		inner.blocks(item)
	}
}

func (r renderer) code(info, content string) {
	block := named("pre")
	if isLanguage(info) && strings.TrimSpace(content) != "" {
		block = tag{`<pre><code class="language-` + info + `">`, "</code></pre>"}
	} else if info != "" {
		r.write(info + "\n")
	}
	r.in(block).write(strings.TrimSuffix(content, "\n"))
}

func isLanguage(info string) bool {
	return info != "" && len(info) <= 20 && !strings.ContainsFunc(info, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("+#-", r) })
}

func (r renderer) inlines(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			r.write(unescape(node.Value(r.source)))
			if node.SoftLineBreak() || node.HardLineBreak() {
				r.write("\n" + r.indent)
			}
		case *ast.CodeSpan:
			r.codeSpan(node)
		case *ast.Emphasis:
			r.in(named([]string{1: "i", 2: "b", struck: "s"}[node.Level])).inlines(node)
		case *ast.AutoLink:
			r.write(string(node.Label(r.source)))
		case *ast.Link:
			r.link(node, unescape(node.Destination), unescape(node.Title))
		case *ast.Image:
			r.link(node, unescape(node.Destination), unescape(node.Title))
		}
	}
}

func (r renderer) codeSpan(span *ast.CodeSpan) {
	if !isOpen(r.tags, anchor("")) { // Code inside a link would cost the link.
		r = r.in(named("code"))
	}
	for node := span.FirstChild(); node != nil; node = node.NextSibling() {
		if line, ok := node.(*ast.Text); ok {
			r.write(string(line.Value(r.source)))
		}
	}
}

func (r renderer) link(label ast.Node, address, title string) {
	start := r.out.shown.Len()
	linked := isLinkable(address) && !isOpen(r.tags, anchor(""))
	if linked {
		r.in(anchor(address)).inlines(label)
	} else {
		r.inlines(label)
	}
	if shown := r.out.shown.String()[start:]; strings.TrimSpace(shown) == "" {
		r.write(address)
	} else if !linked && address != "" && shown != address {
		r.write(" (" + address + ")")
	}
	if title != "" {
		r.write(" (" + title + ")")
	}
}

// unescape resolves backslashes and the few entities that people write. Numeric ones stay as they are,
// since they could spell a secret or an invisible character after the text was checked for those.
func unescape(source []byte) string {
	var out strings.Builder
	for s := string(source); s != ""; {
		piece, size := s[:1], 1
		if s[0] == '\\' && len(s) > 1 && util.IsPunct(s[1]) {
			piece, size = s[1:2], 2
		} else if s[0] == '&' {
			for _, entity := range [...][2]string{{"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", `"`}, {"&nbsp;", " "}} {
				if strings.HasPrefix(s, entity[0]) {
					piece, size = entity[1], len(entity[0])
				}
			}
		}
		out.WriteString(piece)
		s = s[size:]
	}
	return out.String()
}
