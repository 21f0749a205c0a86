package wechat

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// minChunk leaves room for text between a reopened and a closed code fence.
const minChunk = 40

// split cuts Markdown into chunks of at most limit code points, at line ends
// where it can. A code fence that spans a cut is closed and reopened.
func split(markdown string, limit int) []string {
	s := splitter{limit: limit}
	for line := range strings.Lines(markdown) {
		s.add(line)
	}
	s.flush()
	return s.chunks
}

// fence is the opening line of a code block, and the marks that close it.
type fence struct{ opening, marks string }

// after returns the fence that is open once line has been read. An opening
// longer than longest would leave no room in a chunk, and counts as text.
func (f fence) after(line string, longest int) fence {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return f
	}
	info := strings.TrimLeft(line, line[:1])
	marks := line[:len(line)-len(info)]
	switch {
	case f.marks != "" && info == "" && strings.HasPrefix(marks, f.marks):
		return fence{}
	case f.marks != "" || len(line) > longest || strings.Contains(info, "`"):
		return f
	}
	return fence{opening: line + "\n", marks: marks}
}

// closingSize is the room that closing the fence takes, with its line end.
func (f fence) closingSize() int {
	if f.marks == "" {
		return 0
	}
	return len(f.marks) + 1
}

type splitter struct {
	limit  int
	chunks []string
	chunk  strings.Builder
	size   int  // code points in chunk
	filled bool // chunk holds more than a reopened fence
	fence  fence
}

func (s *splitter) add(line string) {
	next := s.fence.after(line, s.limit/3)
	size := utf8.RuneCountInString(line)
	if next.marks == "" && s.fence.marks != "" && s.size+len(s.fence.marks) <= s.limit {
		line = s.fence.marks + "\n" // the room for this was kept
		s.write(line)
		s.fence = next
		return
	}
	// A line that needs cutting anyway may as well fill this chunk first.
	if s.size+size+next.closingSize() > s.limit && (size <= s.limit/2 || s.size > s.limit/2 || next != s.fence) {
		s.flush()
	}
	for room := s.room(next); size > room; room = s.room(next) {
		head := cutPoint(line, room)
		s.write(line[:head])
		s.flush()
		size -= utf8.RuneCountInString(line[:head])
		line = line[head:]
	}
	s.write(line)
	s.fence = next
}

func (s *splitter) room(f fence) int { return s.limit - s.size - f.closingSize() }

func (s *splitter) write(text string) {
	s.chunk.WriteString(text)
	s.size += utf8.RuneCountInString(text)
	s.filled = s.filled || strings.TrimSpace(text) != ""
}

func (s *splitter) flush() {
	if s.filled {
		text := strings.Trim(s.chunk.String(), "\r\n")
		if s.fence.marks != "" {
			text += "\n" + s.fence.marks
		}
		s.chunks = append(s.chunks, text)
	}
	s.chunk.Reset()
	s.size = 0
	s.write(s.fence.opening)
	s.filled = false
}

// cutPoint returns the length in bytes of a head of line of at most room code
// points. It prefers to end after a space or a sentence in the second half, and
// otherwise avoids parting a character from its marks.
func cutPoint(line string, room int) int {
	var end, whole, pause, count int
	var previous rune
	for i, r := range line {
		if end = i; count > room/2 && previous != zeroWidthJoiner && r != zeroWidthJoiner && !unicode.In(r, unicode.M, unicode.Sk) {
			whole = i
			if unicode.IsSpace(previous) || strings.ContainsRune("。！？；，", previous) {
				pause = i
			}
		}
		if count++; count > room {
			break
		}
		previous = r
	}
	switch {
	case pause > 0:
		return pause
	case whole > 0:
		return whole
	}
	return end
}

const zeroWidthJoiner = '\u200d'
