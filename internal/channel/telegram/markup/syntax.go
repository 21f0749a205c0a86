package markup

import (
	"bytes"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// The parsers know CommonMark without raw HTML and link definitions, which would make text such as
// Vec<T> vanish. Tables and ~~ are added here, as goldmark's extensions slow the start of every command.
var (
	documentParser = sync.OnceValue(func() parser.Parser {
		return parser.NewParser(inlineSyntax(), parser.WithParagraphTransformers(util.Prioritized(tableFinder{}, 100)), parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 200), util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400), util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600), util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800), util.Prioritized(parser.NewParagraphParser(), 1000),
		))
	})
	cellParser = sync.OnceValue(func() parser.Parser {
		return parser.NewParser(inlineSyntax(), parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1000)))
	})
)

func inlineSyntax() parser.Option {
	return parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200),
		util.Prioritized(parser.NewAutoLinkParser(), 300), util.Prioritized(dunderName{}, 400),
		util.Prioritized(parser.NewEmphasisParser(), 500), util.Prioritized(strikethrough{}, 500),
	)
}

// struck is the Level of an Emphasis that stands for ~~.
const struck = 3

type strikethrough struct{}

func (strikethrough) Trigger() []byte { return []byte{'~'} }

func (s strikethrough) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, segment := block.PeekLine()
	if before == '~' {
		return nil
	}
	delimiter := parser.ScanDelimiter(line, before, 2, s)
	if delimiter == nil || delimiter.OriginalLength != 2 {
		return nil
	}
	delimiter.Segment = segment.WithStop(segment.Start + 2)
	block.Advance(2)
	pc.PushDelimiter(delimiter)
	return delimiter
}

func (strikethrough) IsDelimiter(b byte) bool { return b == '~' }

func (strikethrough) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

func (strikethrough) OnMatch(int) ast.Node { return ast.NewEmphasis(struck) }

// dunderName keeps the underscores of a name such as __init__, which a coding agent means far more often than bold.
type dunderName struct{}

func (dunderName) Trigger() []byte { return []byte{'_'} }

func (dunderName) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	if !bytes.HasPrefix(line, []byte("__")) {
		return nil
	}
	line = line[:min(len(line), 100)]
	name := line[:len(line)-len(bytes.TrimLeftFunc(line, isWordRune))]
	if len(name) < 5 || !bytes.HasSuffix(name, []byte("__")) {
		return nil
	}
	block.Advance(len(name))
	return ast.NewTextSegment(segment.WithStop(segment.Start + len(name)))
}

func isWordRune(r rune) bool { return r == '_' || r < 0x80 && util.IsAlphaNumeric(byte(r)) }
