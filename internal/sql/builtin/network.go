package builtin

import (
	"math/big"
	"net/netip"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/network"
)

func (r *registry) addNetworks() {
	holds := func(outer, inner netip.Prefix, least int) bool {
		return inner.Bits()-outer.Bits() >= least && outer.Overlaps(inner)
	}
	for name, test := range map[string]func(a, b netip.Prefix) bool{
		"network_sub":      func(a, b netip.Prefix) bool { return holds(b, a, 1) },
		"network_subeq":    func(a, b netip.Prefix) bool { return holds(b, a, 0) },
		"network_sup":      func(a, b netip.Prefix) bool { return holds(a, b, 1) },
		"network_supeq":    func(a, b netip.Prefix) bool { return holds(a, b, 0) },
		"network_overlap":  netip.Prefix.Overlaps,
		"inet_same_family": func(a, b netip.Prefix) bool { return a.Addr().Is4() == b.Addr().Is4() },
	} {
		r.add(name+"(inet,inet)", total2(func(a, b []byte) bool { return test(network.Load(a), network.Load(b)) }))
	}
	for name, appendText := range map[string]func(dst, stored []byte) []byte{"host": network.AppendHost, "text": network.AppendWithMask, "abbrev": network.AppendInet} {
		r.add(name+"(inet)", build1(func(dst, stored []byte) ([]byte, error) { return appendText(dst, stored), nil }))
	}
	for name, change := range map[string]func(netip.Prefix) netip.Prefix{
		"network": netip.Prefix.Masked, "cidr": netip.Prefix.Masked,
		"broadcast": func(p netip.Prefix) netip.Prefix {
			return netip.PrefixFrom(byMask(p, func(address, mask byte) byte { return address | ^mask }).Addr(), p.Bits())
		},
		"netmask":  func(p netip.Prefix) netip.Prefix { return byMask(p, func(_, mask byte) byte { return mask }) },
		"hostmask": func(p netip.Prefix) netip.Prefix { return byMask(p, func(_, mask byte) byte { return ^mask }) },
	} {
		r.add(name+"(inet)", build1(func(dst, stored []byte) ([]byte, error) {
			return network.AppendStored(dst, change(network.Load(stored))), nil
		}))
	}
	r.add("masklen(inet)", total1(func(stored []byte) int64 { return int64(network.Load(stored).Bits()) }))
	r.add("family(inet)", total1(func(stored []byte) int64 { return 4 + 2*boolWord(network.Load(stored).Addr().Is6()) }))
	r.add("set_masklen(inet,int4)", withMaskLength(false))
	r.add("set_masklen(cidr,int4)", withMaskLength(true))

	r.add("inetpl(inet,int8)", build2(appendMovedAddress))
	r.add("int8pl_inet(int8,inet)", build2(func(dst []byte, n int64, stored []byte) ([]byte, error) { return appendMovedAddress(dst, stored, n) }))
	r.add("inetmi_int8(inet,int8)", build2(func(dst, stored []byte, n int64) ([]byte, error) { return appendMovedAddress(dst, stored, -n) }))
	r.add("inetmi(inet,inet)", fn2(func(a, b []byte) (int64, error) {
		if len(a) != len(b) {
			return 0, sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot subtract inet values of different sizes")
		}
		// Only for IPv6 can the difference be too large, and there it wraps first.
		difference := new(big.Int).Sub(addressNumber(a), addressNumber(b))
		if wrap := new(big.Int).Lsh(big.NewInt(int64(difference.Sign())), 128); !difference.IsInt64() && !difference.Sub(difference, wrap).IsInt64() {
			return 0, errAddressRange
		}
		return difference.Int64(), nil
	}))

	r.add("macaddr8(macaddr)", total1(network.Widen))
	r.add("macaddr(macaddr8)", build1(func(dst, address []byte) ([]byte, error) {
		if address[3] != 0xFF || address[4] != 0xFE {
			return nil, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "macaddr8 data out of range to convert to macaddr")
		}
		return append(append(dst, address[:3]...), address[5:]...), nil
	}))
	maker := build1(func(dst, address []byte) ([]byte, error) {
		return append(append(dst, address[:3]...), make([]byte, len(address)-3)...), nil
	})
	r.add("trunc(macaddr)", maker)
	r.add("trunc(macaddr8)", maker)
	r.add("macaddr8_set7bit(macaddr8)", build1(func(dst, address []byte) ([]byte, error) {
		return append(append(dst, address[0]|0x02), address[1:]...), nil
	}))
	r.add("inet_merge(inet,inet)", build2(appendCommonNetwork))
	r.addAddressLogic()
}

func (r *registry) addAddressLogic() {
	for name, combine := range map[string]func(a, b byte) byte{
		"and": func(a, b byte) byte { return a & b }, "or": func(a, b byte) byte { return a | b }, "not": func(a, _ byte) byte { return ^a },
	} {
		ofOctets := func(dst, a, b []byte) ([]byte, error) {
			if len(a) != len(b) {
				return nil, errMixedFamilies
			}
			for i := range a {
				dst = append(dst, combine(a[i], b[i]))
			}
			return dst, nil
		}
		ofNetworks := func(dst, a, b []byte) ([]byte, error) {
			x, y := network.Load(a), network.Load(b)
			octets, err := ofOctets(nil, x.Addr().AsSlice(), y.Addr().AsSlice())
			if err != nil {
				return nil, err
			}
			address, _ := netip.AddrFromSlice(octets)
			return network.AppendStored(dst, netip.PrefixFrom(address, max(x.Bits(), y.Bits()))), nil
		}
		for prefix, f := range map[string]func(dst, a, b []byte) ([]byte, error){"inet": ofNetworks, "macaddr_": ofOctets, "macaddr8_": ofOctets} {
			t := strings.TrimSuffix(prefix, "_")
			if name == "not" {
				r.add(prefix+name+"("+t+")", build1(func(dst, a []byte) ([]byte, error) { return f(dst, a, a) }))
			} else {
				r.add(prefix+name+"("+t+","+t+")", build2(f))
			}
		}
	}
}

var errMixedFamilies = sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot combine addresses from different families")

func appendCommonNetwork(dst, a, b []byte) ([]byte, error) {
	if len(a) != len(b) {
		return nil, errMixedFamilies
	}
	x, y := network.Load(a), network.Load(b)
	shared := x.Addr().BitLen() - new(big.Int).Xor(addressNumber(a), addressNumber(b)).BitLen()
	return network.AppendStored(dst, netip.PrefixFrom(x.Addr(), min(shared, x.Bits(), y.Bits())).Masked()), nil
}

// byMask returns the host whose bytes combine makes of those of an address and its mask.
func byMask(p netip.Prefix, combine func(address, mask byte) byte) netip.Prefix {
	octets := p.Addr().AsSlice()
	for i := range octets {
		octets[i] = combine(octets[i], ^(byte(0xFF) >> max(p.Bits()-8*i, 0)))
	}
	address, _ := netip.AddrFromSlice(octets)
	return netip.PrefixFrom(address, address.BitLen())
}

func withMaskLength(masked bool) Function {
	return build2(func(dst, stored []byte, bits int64) ([]byte, error) {
		address := network.Load(stored).Addr()
		if bits == -1 {
			bits = int64(address.BitLen())
		}
		p := netip.PrefixFrom(address, int(bits))
		if !p.IsValid() {
			return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid mask length: %d", bits)
		}
		if masked {
			p = p.Masked()
		}
		return network.AppendStored(dst, p), nil
	})
}

var errAddressRange = sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "result is out of range")

func addressNumber(stored []byte) *big.Int {
	return new(big.Int).SetBytes(network.Load(stored).Addr().AsSlice())
}

func appendMovedAddress(dst, stored []byte, n int64) ([]byte, error) {
	p, sum := network.Load(stored), new(big.Int).Add(addressNumber(stored), big.NewInt(n))
	if sum.Sign() < 0 || sum.BitLen() > p.Addr().BitLen() {
		return nil, errAddressRange
	}
	address, _ := netip.AddrFromSlice(sum.FillBytes(p.Addr().AsSlice()))
	return network.AppendStored(dst, netip.PrefixFrom(address, p.Bits())), nil
}
