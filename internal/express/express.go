// Package express runs the two commands that agents and scripts wait for, `hook claude` and a plain
// `send`, before the rest of the program has started up. That saves a fifth of their time.
//
// Go initializes a package as soon as its imports are, in the order of their paths. This one's path
// sorts early and it does not import net/http, so its turn comes before that of the Markdown, MCP and
// push libraries. Only speed depends on that: package cli has both commands too, built on the same code.
package express

import (
	"io"
	"os"

	"github.com/spf13/pflag"
)

func init() {
	if len(os.Args) < 3 {
		return
	}
	growStack(len(os.Args))
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard) // Help and complaints are the command line's.
	if args := os.Args[2:]; os.Args[1] == "hook" && tryHook(flags, args) || os.Args[1] == "send" && trySend(flags, args) {
		os.Exit(0)
	}
}

// growStack grows the stack once, while it is nearly empty. Growing it by steps, deep in the JSON encoder,
// reads the tables of every function on it from cold pages, which cost a call 8% of its time.
//
//go:noinline
func growStack(at int) byte {
	var frame [24 << 10]byte
	return frame[at%len(frame)]
}
