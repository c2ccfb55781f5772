//go:build !linux

package relay

var listenBatched = listenPortable

func (s *Server) pollOutlets() (func(port uint16) (outlet, error), error) {
	return s.openPortableOutlet, nil
}
