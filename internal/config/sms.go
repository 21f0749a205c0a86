package config

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// SMS is the [sms] section.
type SMS struct {
	Listen string `toml:"listen"`
	// URL is the address that the phone posts to, if a name, proxy or tunnel stands before Listen.
	URL string `toml:"url"`
	// Token may only post, and ReadToken may only read.
	Token     string `toml:"token" secret:"true"`
	ReadToken string `toml:"read_token" secret:"true"`
	// AllowFrom lists the addresses and networks that may post without the token.
	AllowFrom []string `toml:"allow_from"`
	Keywords  []string `toml:"keywords"`
	TLSCert   string   `toml:"tls_cert"`
	TLSKey    string   `toml:"tls_key"`
	// MaxMessages and MaxAge delete nothing while they are 0.
	MaxMessages int           `toml:"max_messages"`
	MaxAge      time.Duration `toml:"max_age"`
}

// SetDefaults fills in a section that has been written.
func (s *SMS) SetDefaults() { s.Listen = "0.0.0.0:8899" }

// Validate implements the section's rules.
func (s *SMS) Validate() error {
	_, port, err := net.SplitHostPort(s.Listen)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return Bad("listen", `must be an address and a port, such as "0.0.0.0:8899"`)
	}
	switch {
	case s.ReadToken != "" && s.ReadToken == s.Token:
		return Bad("read_token", "must differ from token, which is on the phone")
	case s.TLSCert != "" && s.TLSKey == "":
		return Bad("tls_cert", "needs tls_key too")
	case s.TLSKey != "" && s.TLSCert == "":
		return Bad("tls_key", "needs tls_cert too")
	case slices.ContainsFunc(s.AllowFrom, func(entry string) bool { return !network(entry).IsValid() }):
		return Bad("allow_from", `must list addresses or networks, such as "192.168.1.20" or "100.64.0.0/10"`)
	case strings.ContainsAny(s.URL, "?#"):
		return Bad("url", "must have no query; `earshot pair sms` adds the token")
	case s.URL != "":
		return CheckURL("url", s.URL, "https", "http")
	}
	return nil
}

// Allows reports whether an address is in allow_from.
func (s *SMS) Allows(address netip.Addr) bool {
	return slices.ContainsFunc(s.AllowFrom, func(entry string) bool { return network(entry).Contains(address.Unmap().WithZone("")) })
}

// network reads a network or a single address. The result is invalid if it is neither.
func network(entry string) netip.Prefix {
	if address, err := netip.ParseAddr(entry); err == nil {
		return netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
	}
	prefix, _ := netip.ParsePrefix(entry)
	return prefix
}
