extends "scenario.gd"
## A studio's server: TLS, two regions, short tokens and its own queue. The first
## argument is an https URL, and the third its certificate.


func stranger(cabled := false) -> MusterClient:
	var client := super(cabled)
	var certificate := X509Certificate.new()
	certificate.load(args[2])
	client.tls_options = TLSOptions.client(certificate)
	client.game = "arena"
	return client


func test_a_party_accepts_a_match_over_tls():
	var ada := await guest("Ada")
	var bo := await guest("Bo")
	var cy := await guest("Cy")
	ok(await bo.join_code(ok(await ada.create_lobby({"kind": "party"})).lobby.code))
	for client in [ada, bo, cy]:
		client.matchmaking.proposed.connect(client.matchmaking.accept.unbind(1))
	var found := begin(ada.matchmaking.find.bind("trio"))
	var lobby := ok(await cy.matchmaking.find("trio")).lobby
	await until("the party is in", func(): return found.size() == 1 and bo.lobby != null and bo.lobby.is_playing())
	same([found[0].lobby.id, bo.lobby.id, bo.party.members.size()], [lobby.id, lobby.id, 2])


func test_pings_to_the_regions():
	var ada := await guest("Di")
	while len(ok(await ada._ask("regions.list")).data.regions) < 2:
		await create_timer(0.1).timeout
	ok(await ada.sign_in_guest("Di"))
	await until("the pings are in", func(): return not ada.pings.is_empty())
	same([ada.pings.has_all(["default", "far"]), ada.pings.values().min() > 0], [true, true])


func test_an_expired_token_is_renewed():
	var ada := await guest("Ed", true)
	var lobby := ok(await ada.create_lobby()).lobby
	var token := ada._session.token
	await create_timer(4).timeout
	ok(await ada.account.read())
	same(ada._session.token != token, true)
	ada._session.token = token
	var renewals := record(ada.session_renewed)
	favour("cut")
	favour("mend")
	await ada.reconnected
	same([renewals.size() > 0, ada.lobby == lobby], [true, true])
