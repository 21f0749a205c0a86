package config

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// layout says where each key and table stands in the file, by paths such as "channel.0.topic".
type layout map[string]place

type place struct {
	line       int
	start, end int  // Of a key with its value; for a table, end is that of its last line with a key.
	isTable    bool // It has a [header] of its own.
}

func scan(data []byte) layout {
	found := layout{"": {line: 1, isTable: true}}
	var parser unstable.Parser
	parser.Reset(data)
	table, channels, line, counted := "", 0, 1, 0
	for parser.NextExpression() {
		node := parser.Expression()
		var names []string
		start := -1
		for key := node.Key(); key.Next(); {
			if start < 0 {
				start = int(key.Node().Raw.Offset)
			}
			names = append(names, canonical(string(key.Node().Data)))
		}
		line, counted = line+bytes.Count(data[counted:start], []byte("\n")), start
		path, end := strings.Join(names, "."), start
		if node.Kind == unstable.KeyValue {
			end = int(node.Raw.Offset + node.Raw.Length)
			found[join(table, path)] = place{line: line, start: start, end: end}
		} else {
			if table = path; path == "channel" {
				table = fmt.Sprintf("channel.%d", channels)
				channels++
			}
			found[table] = place{line: line, start: start, isTable: true}
		}
		current := found[table]
		current.end = lineEnd(data, end)
		found[table] = current
	}
	return found
}

// lineEnd returns the position after the line that holds offset.
func lineEnd(data []byte, offset int) int {
	if n := bytes.IndexByte(data[offset:], '\n'); n >= 0 {
		return offset + n + 1
	}
	return len(data)
}

// line finds a path, or else the nearest table around it, or else the first key inside it.
func (l layout) line(path string) int {
	for ; path != ""; path = path[:max(strings.LastIndexByte(path, '.'), 0)] {
		if at, ok := l[path]; ok {
			return at.line
		}
		first := 0
		for inner, at := range l {
			if strings.HasPrefix(inner, path+".") && (first == 0 || at.line < first) {
				first = at.line
			}
		}
		if first > 0 {
			return first
		}
	}
	return 1
}
