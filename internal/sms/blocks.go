package sms

import (
	"encoding/binary"
	"iter"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"earshot/internal/store"
)

// A search must find any run of characters, even one, which rules out an index
// of words or trigrams. So it scans, and to make that cheap each full run of
// blockSize ids is folded once and packed into one row of sms_blocks. The
// messages after the last block are folded as they are searched.
const blockSize = 128

// entry is a message as a search sees it.
type entry struct {
	Position
	sender, body []byte // folded
}

// fold makes text compare equal whatever its letter case, width and spacing.
func fold(s string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) },
		strings.Join(strings.Fields(norm.NFKC.String(s)), " "))
}

// foldSender also drops the marks that phone numbers are written with.
func foldSender(s string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" -().", r) {
			return -1
		}
		return r
	}, fold(s))
}

// pack encodes the messages with ids from first up to, but without, end.
func pack(q store.Querier, first, end int64) (packed []byte, newest int64, err error) {
	messages, err := store.All(q, messageFields, `SELECT `+messageColumns+` FROM sms WHERE id >= ? AND id < ?`, first, end)
	for _, m := range messages {
		newest = max(newest, m.ReceivedAt)
		packed = binary.AppendUvarint(packed, uint64(m.ID))
		packed = binary.AppendUvarint(packed, uint64(m.ReceivedAt))
		for _, folded := range []string{foldSender(m.From), fold(m.Body)} {
			packed = append(binary.AppendUvarint(packed, uint64(len(folded))), folded...)
		}
	}
	return packed, newest, err
}

func unpack(packed []byte) iter.Seq[entry] {
	number := func() int64 {
		n, size := binary.Uvarint(packed)
		if size <= 0 {
			size = len(packed) // A damaged block ends here.
		}
		packed = packed[size:]
		return int64(n)
	}
	field := func() (value []byte) {
		n := min(uint64(number()), uint64(len(packed)))
		value, packed = packed[:n], packed[n:]
		return value
	}
	return func(yield func(entry) bool) {
		for len(packed) > 0 {
			if !yield(entry{Position{ID: number(), ReceivedAt: number()}, field(), field()}) {
				return
			}
		}
	}
}

// firstUnpacked returns the number of the block after the last packed one.
func firstUnpacked(q store.Querier) (int64, error) {
	block, _, err := store.One(q, store.Column[int64], `SELECT coalesce(max(block) + 1, 0) FROM sms_blocks`)
	return block, err
}

// packBelow packs every block before the given one that has messages and is not packed yet.
func packBelow(tx *store.Tx, end int64) error {
	first, err := firstUnpacked(tx)
	if err != nil {
		return err
	}
	blocks, err := store.All(tx, store.Column[int64], `SELECT DISTINCT id / ?3 FROM sms WHERE id >= ?1 * ?3 AND id < ?2 * ?3`, first, end, blockSize)
	if err != nil {
		return err
	}
	return repack(tx, blocks)
}

// repack makes the blocks say what the messages now do.
func repack(tx *store.Tx, blocks []int64) error {
	for _, block := range blocks {
		packed, newest, err := pack(tx, block*blockSize, (block+1)*blockSize)
		switch {
		case err != nil:
		case len(packed) == 0:
			err = tx.Exec(`DELETE FROM sms_blocks WHERE block = ?`, block)
		default:
			err = tx.Exec(`INSERT OR REPLACE INTO sms_blocks (block, newest, entries) VALUES (?, ?, ?)`, block, newest, packed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
