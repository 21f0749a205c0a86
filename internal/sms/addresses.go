package sms

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strings"

	"earshot/internal/config"
)

// addresses lists the URLs that a phone may post to, likeliest first. There is always one.
func addresses(settings *config.SMS, bound netip.AddrPort) (urls []string) {
	if settings.URL != "" {
		return []string{settings.URL}
	}
	scheme := "http://"
	if settings.TLSCert != "" {
		scheme = "https://"
	}
	for _, at := range reachableAt(bound) {
		urls = append(urls, scheme+at.String()+"/sms")
	}
	return urls
}

// reachableAt lists the addresses at which a phone may find a socket, likeliest first.
func reachableAt(bound netip.AddrPort) []netip.AddrPort {
	if !bound.Addr().IsUnspecified() {
		return []netip.AddrPort{netip.AddrPortFrom(bound.Addr().Unmap(), bound.Port())}
	}
	var all []netip.AddrPort
	interfaces, _ := net.Interfaces() // Without the list, loopback is all there is to offer.
	for _, candidate := range interfaces {
		if candidate.Flags&net.FlagUp == 0 || isVirtual(candidate.Name) {
			continue
		}
		addresses, _ := candidate.Addrs()
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr().Is4() && prefix.Addr().IsGlobalUnicast() {
				all = append(all, netip.AddrPortFrom(prefix.Addr(), bound.Port()))
			}
		}
	}
	if len(all) == 0 {
		return []netip.AddrPort{netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), bound.Port())}
	}
	slices.SortStableFunc(all, func(a, b netip.AddrPort) int { return cmp.Compare(remoteness(a.Addr()), remoteness(b.Addr())) })
	return all
}

// isVirtual reports an interface that leads only to containers and virtual machines.
func isVirtual(name string) bool {
	return slices.ContainsFunc([]string{"docker", "br-", "veth", "virbr", "vmnet", "vboxnet", "podman", "cni"},
		func(prefix string) bool { return strings.HasPrefix(strings.ToLower(name), prefix) })
}

// remoteness ranks home networks first.
func remoteness(address netip.Addr) int {
	switch {
	case address.IsPrivate() && address.As4()[0] == 192:
		return 0
	case address.IsPrivate():
		return 1
	}
	return 2
}
