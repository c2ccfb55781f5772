package coordinator

type matchmaker struct{}

func (s *Server) serveMatches() { s.matchmaker = &matchmaker{} }
