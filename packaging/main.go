// Packaging writes the man page and the shell completions that go into a release, in the folder that it is given.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"earshot/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: packaging FOLDER")
	}
	root, in := cli.Tree(), func(name string) string { return filepath.Join(os.Args[1], name) }
	if err := errors.Join(
		os.MkdirAll(os.Args[1], 0o755),
		os.WriteFile(in("earshot.1"), []byte(manual(root)), 0o644),
		root.GenBashCompletionFileV2(in("earshot.bash"), true),
		root.GenZshCompletionFile(in("_earshot")),
		root.GenFishCompletionFile(in("earshot.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(in("earshot.ps1")),
	); err != nil {
		log.Fatal(err)
	}
}

// manual is one page for all commands, where cobra's generator would make dozens.
func manual(root *cobra.Command) string {
	return fmt.Sprintf(`.TH EARSHOT 1
.SH NAME
earshot \- %s
.SH SYNOPSIS
.B earshot
COMMAND [\-\-json] [ARGUMENT...]
.SH COMMANDS
%s.SH FILES
.TP
.B $EARSHOT_HOME
By default ~/.earshot. It holds config.toml, earshot.db and earshot.log.
.SH EXIT STATUS
0 done, 1 failed, 2 wrong usage. run passes on its command's; hook always exits 0.
`, roff(strings.ToLower(root.Short)), entries(root))
}

func entries(parent *cobra.Command) string {
	var page strings.Builder
	for _, cmd := range parent.Commands() {
		if cmd.HasSubCommands() {
			page.WriteString(entries(cmd))
		} else if !cmd.Hidden {
			fmt.Fprintf(&page, ".TP\n.B %s\n%s.\n.nf\n%s\n.fi\n", roff(cmd.UseLine()), roff(cmd.Short), roff(cmd.LocalFlags().FlagUsages()+cmd.Example))
		}
	}
	return page.String()
}

func roff(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "\n.", "\n\\&.", "\n'", "\n\\&'").Replace(text)
}
