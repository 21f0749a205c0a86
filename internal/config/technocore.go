package config

import (
	"net/url"
	"strings"
	"time"
)

// Technocore is the [technocore] section.
type Technocore struct {
	Origin string `toml:"origin"`
	// OwnDIDs are the agents' own signing identities, whose posts wake nobody.
	OwnDIDs []string `toml:"own_dids"`
	// WakesPerHour limits each session; 0 means that rooms only count.
	WakesPerHour int           `toml:"wakes_per_hour"`
	WakeSpacing  time.Duration `toml:"wake_spacing"`
}

func defaultTechnocore() Technocore {
	return Technocore{Origin: "https://technocore.chat", WakesPerHour: 20, WakeSpacing: 8 * time.Second}
}

// Validate implements the section's rules.
func (t *Technocore) Validate() error {
	if err := CheckURL("origin", t.Origin, "http", "https"); err != nil {
		return err
	}
	// A path into a room could turn a read into a GET that writes.
	if u, _ := url.Parse(t.Origin); strings.ContainsAny(t.Origin, "?#") || strings.Contains(u.Path+"/", "/r/") {
		return Bad("origin", "must be the server's address, without a room or a query")
	}
	t.Origin = strings.TrimRight(t.Origin, "/")
	for _, did := range t.OwnDIDs {
		if !strings.HasPrefix(did, "did:") {
			return Bad("own_dids", "takes only DIDs, such as did:key:z6Mk…, because anyone can post under a nick")
		}
	}
	return nil
}
