package config

// UI is the [ui] section.
type UI struct {
	// Port keeps the page and /health on that loopback port. With 0, `earshot ui` opens a free one.
	Port int `toml:"port"`
}

// Validate implements the section's rules.
func (u *UI) Validate() error {
	if u.Port > 65535 {
		return Bad("port", "must be 65535 or less")
	}
	return nil
}
