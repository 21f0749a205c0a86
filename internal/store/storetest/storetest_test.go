package storetest

import (
	"testing"
	"testing/synctest"
	"time"

	"earshot/internal/store"
)

// SQLite's busy handler sleeps inside a write.
func TestFakeTimePassesWhileAWriteWaitsItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, started := Open(t), time.Now()
		slow := make(chan error)
		go func() { slow <- db.Write(func(*store.Tx) error { time.Sleep(time.Second); return nil }) }()
		synctest.Wait()
		Write(t, db, func(*store.Tx) error { return nil })
		if err := <-slow; err != nil || time.Since(started) != time.Second {
			t.Errorf("%v after %s", err, time.Since(started))
		}
	})
}
