package rig

import (
	"testing"
	"time"
)

// Patience is how long any wait lasts before it fails the test. It allows for a loaded machine.
const Patience = 90 * time.Second

// WaitFor returns once done reports true. It fails the test, naming what, if that takes too long.
func WaitFor(t testing.TB, what string, done func() bool) {
	t.Helper()
	if !eventually(done) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func eventually(done func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := 10 * time.Millisecond; !done(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
