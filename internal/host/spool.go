package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"earshot/internal/home"
	"earshot/internal/session"
)

// The spool holds the events that the daemon could not acknowledge, one file each, named to sort by time.
const (
	spoolFolder = "spool"
	spoolLife   = 7 * 24 * time.Hour
	maxSpooled  = 20_000
)

func spoolName(at time.Time) string { return fmt.Sprintf("%020d", at.UnixNano()) }

// Spool keeps a stamped event for the daemon. A mere sign of life is not worth keeping.
func Spool(dir home.Dir, e session.Event) error {
	if e.Kind == session.Active {
		return nil
	}
	names, oldest := spooled(dir), spoolName(time.Now().Add(-spoolLife))
	for len(names) > 0 && names[0] < oldest && os.Remove(dir.Path(spoolFolder, names[0])) == nil {
		names = names[1:]
	}
	if len(names) >= maxSpooled {
		return fmt.Errorf("%d events already wait for the daemon", maxSpooled)
	}
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return home.WriteFile(dir.Path(spoolFolder, fmt.Sprintf("%s-%d.json", spoolName(time.Now()), os.Getpid())), data)
}

func spooled(dir home.Dir) []string {
	entries, _ := os.ReadDir(dir.Path(spoolFolder))
	var names []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// CatchUp applies the spooled events, oldest first.
func (d *Desk) CatchUp() error {
	d.draining.Lock()
	defer d.draining.Unlock()
	for _, name := range spooled(d.Home) {
		path := d.Home.Path(spoolFolder, name)
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		var e session.Event
		if err = json.Unmarshal(data, &e); err == nil {
			if err = d.Sessions.Report(e); err != nil && !errors.Is(err, session.ErrBadEvent) {
				return err
			}
		}
		if err != nil {
			d.Log.Warn("dropped a spooled event", "err", err)
		}
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}
