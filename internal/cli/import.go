package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"earshot/internal/host/pi/pinotify"
	"earshot/internal/sms"
	"earshot/internal/sms/forwarder"
)

func (a *app) importCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "import FILE",
		Short:   "Take over a file of a tool that Earshot replaces",
		Example: "  earshot import ~/.pi/agent/pi-notify/config.json\n  earshot import ~/.dsh/data/dsh-sms-webhook/messages.jsonl",
		Args:    cobra.MatchAll(needs("the file"), cobra.MaximumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			content := bufio.NewReaderSize(file, pinotify.MaxSize)
			start, err := content.Peek(pinotify.MaxSize)
			if len(bytes.TrimSpace(start)) == 0 && errors.Is(err, io.EOF) {
				return fmt.Errorf("%s is empty, so there is nothing to import", args[0])
			} else if !pinotify.Recognise(start) {
				return a.importSMS(cmd, args[0], content)
			}
			changes, missing, err := a.importPiNotify(args[0], content, func() bool { return true })
			if err != nil {
				return err
			} else if len(changes) == 0 {
				a.say("Earshot's settings have all of it already.")
			}
			return a.report(map[string]any{"changes": append([]string{}, changes...), "missingVariables": append([]string{}, missing...)}, func() {})
		},
	}
}

// importSMS reads JSON lines of messages. It keeps the good lines, and fails if any was bad, so that
// no script goes on to delete the file.
func (a *app) importSMS(cmd *cobra.Command, name string, file io.Reader) error {
	const mostNamed = 100
	daemon, bad := a.daemon(), 0
	done := a.waiting("Importing")
	count, err := sms.Importer{
		Store: func(batch []forwarder.Message) (int, error) { return call(cmd.Context(), daemon, sms.Import, batch) },
		BadLine: func(number int, cause error) {
			if bad++; bad <= mostNamed {
				a.warn(fmt.Sprintf("%s line %d: %v", name, number, cause))
			} else if bad == mostNamed+1 {
				a.warn("further bad lines are only counted")
			}
		},
	}.Read(file)
	done()
	if err != nil {
		return fmt.Errorf("stopped after adding %d messages, which a second import will not repeat: %w", count.Added, err)
	}
	err = a.report(count, func() {
		a.say("Messages added: %d. Already stored: %d. Bad lines: %d.", count.Added, count.Known, count.Bad)
		if count.Undated > 0 {
			a.say("Lines that state no time: %d. They count as the oldest.", count.Undated)
		}
	})
	switch {
	case err != nil || count.Bad == 0:
		return err
	case count.Added+count.Known == 0:
		return fmt.Errorf("no line of %s is a message; each must be one JSON object", name)
	}
	return errors.New("the bad lines were left out; mend them and import again, which adds only those")
}
