package store

import (
	"path/filepath"
	"testing"
)

func TestACachedReadFollowsEachWriteAndNoMore(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "earshot.db"))
	defer db.Close()
	reads := 0
	cached := Cached(db, func(q Querier) (int, error) { reads++; return Get[int](q, "n") })
	for n := 1; n <= 3; n++ {
		err := db.Write(func(tx *Tx) error {
			err := Put(tx, "n", n)
			if got, _ := cached(); got != n-1 {
				t.Errorf("before the commit of %d it is %d", n, got)
			}
			return err
		})
		if got, _ := cached(); err != nil || got != n {
			t.Errorf("after the commit of %d it is %d: %v", n, got, err)
		}
	}
	if reads != 4 {
		t.Errorf("%d reads for three writes", reads)
	}
}
