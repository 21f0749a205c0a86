// Package rig drives real programs in end-to-end tests: agent hosts, a terminal and an ntfy server,
// all on loopback, with a scratch home and one scripted model. It imports nothing of Earshot's.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Root is the repository's top folder.
func Root() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	panic("rig: not running inside the repository")
}

// Installed is the path of a file or folder that e2e/install.sh put in .tools. A missing one fails the test.
func Installed(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(Root(), ".tools", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run e2e/install.sh", err)
	}
	return path
}

// Program is the path of node, pnpm, ntfy, dsh, pi, claude, codex, tmux or chromium, or of earshot
// built from this checkout. Only tmux and Chromium are looked up on PATH, so that a test never runs
// the agent programs of whoever runs it.
func Program(t testing.TB, name string) string {
	t.Helper()
	var path string
	var err error
	switch name {
	case "earshot":
		path, err = buildEarshot()
	case "tmux", "chromium":
		if path, err = exec.LookPath(name); err != nil {
			err = fmt.Errorf("%w: run e2e/install.sh", err)
		}
	default:
		path = Installed(t, "bin", name)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var buildEarshot = sync.OnceValues(func() (string, error) {
	path := filepath.Join(Root(), "bin", "e2e", "earshot")
	build := exec.Command("go", "build", "-o", path, "./cmd/earshot")
	build.Dir = Root()
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build earshot: %w\n%s", err, out)
	}
	return path, nil
})
