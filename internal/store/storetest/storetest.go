// Package storetest gives tests a real database.
package storetest

import (
	"path/filepath"
	"testing"

	"earshot/internal/store"
)

// Open returns an empty database that lasts as long as the test. It works inside a synctest bubble.
func Open(t testing.TB) *store.DB {
	t.Helper()
	db, err := store.Open(filepath.Join(t.TempDir(), "earshot.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Write runs one write and fails the test if it fails.
func Write(t testing.TB, db *store.DB, work func(*store.Tx) error) {
	t.Helper()
	if err := db.Write(work); err != nil {
		t.Fatal(err)
	}
}
