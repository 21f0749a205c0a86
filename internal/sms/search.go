package sms

import (
	"bytes"
	"cmp"
	"database/sql"
	"fmt"
	"math"
	"slices"

	"earshot/internal/store"
)

const (
	// DefaultLimit is how many messages a read returns unless it says.
	DefaultLimit = 20
	// maxQuery is the longest text to search for, in bytes.
	maxQuery = 4096
	// A page ends at this many messages or bytes of text. Escaped six times over, it fits the link.
	pageMessages, pageBytes = 10_000, 2 << 20
)

// Position is a message's place in the order of the inbox.
type Position struct {
	ReceivedAt int64 `json:"receivedAt"`
	ID         int64 `json:"id"`
}

func newestFirst(a, b Position) int {
	return cmp.Or(cmp.Compare(b.ReceivedAt, a.ReceivedAt), cmp.Compare(b.ID, a.ID))
}

// Query selects messages. Its zero value selects the newest DefaultLimit.
type Query struct {
	// Text must occur in the body or the sender, and From in the sender.
	Text  string `json:"text,omitempty"`
	From  string `json:"from,omitempty"`
	Since int64  `json:"since,omitempty"` // Unix milliseconds.
	Limit int    `json:"limit,omitempty"`
	// After continues an earlier page.
	After *Position `json:"after,omitempty"`
}

// Page is the messages found, newest first.
type Page struct {
	Messages []Message `json:"messages"`
	// Next is set when the page filled up before the limit was reached.
	Next *Position `json:"next,omitempty"`
}

// filter is a query's text, folded.
type filter struct{ text, textAsSender, from []byte }

func newFilter(text, from string) (filter, error) {
	if len(text) > maxQuery || len(from) > maxQuery {
		return filter{}, fmt.Errorf("the text to look for is over the limit of %d bytes", maxQuery)
	}
	f := filter{[]byte(fold(text)), []byte(foldSender(text)), []byte(foldSender(from))}
	if string(bytes.Trim(f.text, "0123456789")) == "." {
		f.textAsSender = f.text // The amount 100.86 is not the sender 10086.
	}
	return f, nil
}

func (f filter) admits(sender, body []byte) bool {
	return bytes.Contains(sender, f.from) &&
		(bytes.Contains(body, f.text) || len(f.textAsSender) > 0 && bytes.Contains(sender, f.textAsSender))
}

// mayAdmit rules out a whole block with a few long scans.
func (f filter) mayAdmit(packed []byte) bool {
	return bytes.Contains(packed, f.from) &&
		(bytes.Contains(packed, f.text) || !bytes.Equal(f.text, f.textAsSender) && bytes.Contains(packed, f.textAsSender))
}

// Find returns one page of the messages that a query selects.
func (in *Inbox) Find(q Query) (Page, error) {
	f, err := newFilter(q.Text, q.From)
	if err != nil {
		return Page{}, err
	} else if q.Limit < 0 {
		return Page{}, fmt.Errorf("the limit must be 1 or more, not %d", q.Limit)
	}
	limit := cmp.Or(q.Limit, DefaultLimit)
	s := search{filter: f, since: q.Since, after: Position{math.MaxInt64, math.MaxInt64}, limit: min(limit, pageMessages)}
	if q.After != nil {
		s.after = *q.After
	}
	if len(f.text)+len(f.from) == 0 {
		s.best, err = store.All(in.db, func(p *Position) []any { return []any{&p.ReceivedAt, &p.ID} },
			`SELECT received, id FROM sms WHERE received >= ? AND (received, id) < (?, ?) ORDER BY received DESC, id DESC LIMIT ?`,
			s.since, s.after.ReceivedAt, s.after.ID, s.limit)
	} else {
		err = s.scan(in.db)
	}
	if err != nil {
		return Page{}, err
	}
	page, err := in.load(s.best)
	if page.Next == nil && len(s.best) == pageMessages && limit > pageMessages {
		page.Next = &s.best[pageMessages-1]
	}
	return page, err
}

func (in *Inbox) load(found []Position) (Page, error) {
	ids := []int64{}
	for _, p := range found {
		ids = append(ids, p.ID)
	}
	return in.page(`SELECT `+messageColumns+` FROM (SELECT value AS wanted FROM json_each(?)) CROSS JOIN sms ON id = wanted`, store.JSON{V: ids})
}

// page reads the messages of a query until pageBytes are full.
func (in *Inbox) page(query string, args ...any) (Page, error) {
	page := Page{Messages: []Message{}}
	rows, err := in.db.Query(query, args...)
	if err != nil {
		return page, err
	}
	defer rows.Close()
	for size := 0; rows.Next(); {
		if size > pageBytes {
			last := page.Messages[len(page.Messages)-1]
			page.Next = &Position{last.ReceivedAt, last.ID}
			break
		}
		var m Message
		if err := rows.Scan(messageFields(&m)...); err != nil {
			return page, err
		}
		page.Messages, size = append(page.Messages, m), size+m.size()
	}
	return page, rows.Err()
}

func (m Message) size() int { return len(m.From) + len(m.Body) + len(m.Device) + 32 }

// search keeps the newest matches of a scan.
type search struct {
	filter
	since int64
	after Position
	limit int
	best  []Position // Sorted, and at most limit.
}

func (s *search) scan(db *store.DB) error {
	// Blocks that are packed from here on are read as part of the tail.
	tail, err := firstUnpacked(db)
	if err != nil {
		return err
	}
	packed, _, err := pack(db, tail*blockSize, math.MaxInt64)
	if err != nil {
		return err
	}
	s.consider(packed)
	rows, err := db.Query(`SELECT newest, block, entries FROM sms_blocks INDEXED BY sms_blocks_by_time
		WHERE newest >= ? AND block < ? ORDER BY newest DESC, block DESC`, s.since, tail)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var newest, block int64
		var entries sql.RawBytes
		if err := rows.Scan(&newest, &block, &entries); err != nil {
			return err
		}
		if len(s.best) == s.limit && newestFirst(s.best[s.limit-1], Position{newest, (block + 1) * blockSize}) <= 0 {
			break // No later block holds anything newer.
		}
		s.consider(entries)
	}
	return rows.Err()
}

func (s *search) consider(packed []byte) {
	if !s.mayAdmit(packed) {
		return
	}
	before := len(s.best)
	for e := range unpack(packed) {
		if e.ReceivedAt >= s.since && newestFirst(s.after, e.Position) < 0 && s.admits(e.sender, e.body) {
			s.best = append(s.best, e.Position)
		}
	}
	if len(s.best) > before {
		slices.SortFunc(s.best, newestFirst)
		s.best = s.best[:min(len(s.best), s.limit)]
	}
}
