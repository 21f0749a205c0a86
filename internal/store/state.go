package store

import "time"

// Get reads a small named value; the zero value if it was never put.
func Get[T any](q Querier, key string) (T, error) {
	value, _, err := One(q, Document[T], `SELECT value FROM state WHERE key = ?`, key)
	return value, err
}

// Put stores a small named value. Keys start with their package's name.
func Put(tx *Tx, key string, value any) error {
	return tx.Exec(`INSERT OR REPLACE INTO state (key, value) VALUES (?, ?)`, key, JSON{value})
}

// Delete forgets a named value.
func Delete(tx *Tx, key string) error { return tx.Exec(`DELETE FROM state WHERE key = ?`, key) }

// SpentThisHour counts the uses of an hourly allowance in the last 60 minutes.
func SpentThisHour(q Querier, allowance string) (int, error) {
	now := time.Now()
	count, _, err := One(q, Column[int], `SELECT count(*) FROM spent WHERE allowance = ? AND at BETWEEN ? AND ?`,
		allowance, now.Add(-time.Hour).UnixMilli()+1, now.Add(time.Hour).UnixMilli())
	return count, err
}

// Spend takes one use of an hourly allowance, and reports false if all are gone. It survives restarts.
func Spend(tx *Tx, allowance string, perHour int) (bool, error) {
	if used, err := SpentThisHour(tx, allowance); err != nil || used >= perHour {
		return false, err
	}
	now := time.Now()
	if err := tx.Exec(`DELETE FROM spent WHERE at <= ?`, now.Add(-time.Hour).UnixMilli()); err != nil {
		return false, err
	}
	return true, tx.Exec(`INSERT INTO spent (allowance, at) VALUES (?, ?)`, allowance, now.UnixMilli())
}

// Shrink gives the space of deleted rows back to the file system.
func Shrink(tx *Tx) error { return tx.Exec(`PRAGMA incremental_vacuum`) }
