package coordinator

// Operator is what the admin API may do to a server.
type Operator struct{}

func (s *Server) serveOperator() { s.operator = &Operator{} }
