BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE attempts (
	"key" TEXT NOT NULL, 
	made INTEGER NOT NULL, 
	expires_at DATETIME NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "attempts" VALUES('57bb4a89c5fbc074e2aea50292d743907df3bdca74d7039290571e395e9a5727',0,'2027-01-01 07:20:32.633513');
INSERT INTO "attempts" VALUES('f1ad249c550370317e2b54af985b02a3dbba2e9bd3a253e0dc77776df938aacf',0,'2027-01-01 07:20:32.638926');
INSERT INTO "attempts" VALUES('509b564590933a23f75fa3bc3b90c786f1f7708890523f8ce7c0278a23456447',0,'2027-01-01 07:20:32.642570');
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	user TEXT, 
	tool TEXT NOT NULL, 
	status TEXT NOT NULL, 
	reason TEXT, 
	plan_id TEXT, 
	policy_version TEXT, 
	authorized_by TEXT, 
	arguments JSON NOT NULL, 
	candidates JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES(1,'2027-01-01 07:05:32.854284','http://127.0.0.1:39005/udc41aa6b74/','settings','ok',NULL,NULL,'57432dc45c3c',NULL,'{}','[]');
INSERT INTO "audit" VALUES(2,'2027-01-01 07:05:32.940392','http://127.0.0.1:39005/udc41aa6b74/','preview_create','ready',NULL,'p6900e113f2906dec58419ff9','57432dc45c3c','grant:new','{"start": "2031-03-05T15:00", "duration_minutes": 30, "given": ["calendar", "duration_minutes", "start", "title"], "times": [{"start": "2031-03-05T15:00:00+08:00", "end": "2031-03-05T15:30:00+08:00"}]}','["qt4btfbr4k"]');
INSERT INTO "audit" VALUES(3,'2027-01-01 07:05:33.140742','http://127.0.0.1:39005/udc41aa6b74/','confirm','done',NULL,'p6900e113f2906dec58419ff9','57432dc45c3c','grant:new','{"plan_id": "p6900e113f2906dec58419ff9", "given": ["plan_id"], "times": [{"start": "2031-03-05T15:00:00+08:00", "end": "2031-03-05T15:30:00+08:00"}]}','["qt4btfbr4k"]');
CREATE TABLE known_calendars (
	user TEXT NOT NULL, 
	names JSON NOT NULL, 
	bindings JSON NOT NULL, 
	PRIMARY KEY (user)
);
INSERT INTO "known_calendars" VALUES('http://127.0.0.1:39005/udc41aa6b74/','["00e13ed7af55b27622f1d6eab5bec014", "d34a569ab7aaa54dacd715ae64953455", "fee683550df02f6834007b8cc52132a5"]','[{"origin": "configuration", "entry": "d34a569ab7aaa54dacd715ae64953455", "url": "http://127.0.0.1:39005/udc41aa6b74/30041c71/"}, {"origin": "settings", "entry": "1d7fe146fad64b8833cde522064c95d9", "url": "http://127.0.0.1:39005/udc41aa6b74/5543465a/"}]');
CREATE TABLE logins (
	login TEXT NOT NULL, 
	user TEXT NOT NULL, 
	PRIMARY KEY (login)
);
INSERT INTO "logins" VALUES('97b172235ac0b15464f17b91194c2d0505e2de7793f0d1f27ba66f20489320e0','http://127.0.0.1:39005/udc41aa6b74/');
CREATE TABLE notes (
	"key" TEXT NOT NULL, 
	text TEXT NOT NULL, 
	expires_at DATETIME NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "notes" VALUES('9fee9aecf22d4efd126663a206139c03e0cde62c0fe8a8586e3209fb860ec4dd','','2027-04-01 07:05:32.686546');
CREATE TABLE people (
	user TEXT NOT NULL, 
	choices TEXT NOT NULL, 
	PRIMARY KEY (user)
);
INSERT INTO "people" VALUES('http://127.0.0.1:39005/udc41aa6b74/','{"timezone":null,"language":null,"email":null,"preferences":{"calendar":null,"duration_minutes":null,"working_hours":null,"never_busy":["Family"]},"access":{"read_only":[],"busy_only":[],"hidden":["Diary"],"attendee_domains":null},"grants":[{"name":"new","actions":["create"],"calendars":["Work"],"with_attendees":false,"max_per_day":null,"allow_warnings":[]}],"offers":{}}');
CREATE TABLE plans (
	id TEXT NOT NULL, 
	user TEXT NOT NULL, 
	state TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME NOT NULL, 
	started_at DATETIME, 
	ended_at DATETIME, 
	authorized_by TEXT, 
	step_count INTEGER NOT NULL, 
	marks JSON NOT NULL, 
	body TEXT, 
	progress TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "plans" VALUES('p6900e113f2906dec58419ff9','http://127.0.0.1:39005/udc41aa6b74/','done',2,'2027-01-01 07:05:32.940392','2027-01-01 07:20:32.940392','2027-01-01 07:05:33.270020','2027-01-01 07:05:33.307024','grant:new',1,'["816ea91b1583c3a9"]','{"zone":"Asia/Shanghai","intents":[{"zone":"Asia/Shanghai","sources":{"start":"request","duration_minutes":"request","timezone":"preference","calendar":"request","title":"request"},"kind":"create","calendar_url":"http://127.0.0.1:39005/udc41aa6b74/calendar/","uid":"90422c95-c3c0-4a3c-9a15-3ff50e656b3d","edit":{"when":{"start":"2031-03-05T07:00:00Z","end":"2031-03-05T07:30:00Z"},"title":"Focus","location":null,"description":null,"add":[],"remove":[],"reminders":null,"rule":null}}],"steps":[{"method":"create","calendar":{"url":"http://127.0.0.1:39005/udc41aa6b74/calendar/","name":"Work","server_name":"Work","me":{"account":"default","user":"http://127.0.0.1:39005/udc41aa6b74/","name":"","addresses":["http://127.0.0.1:39005/udc41aa6b74/"],"schedules":false}},"url":"http://127.0.0.1:39005/udc41aa6b74/calendar/90422c95-c3c0-4a3c-9a15-3ff50e656b3d.ics","etag":null,"before":null,"after":"QkVHSU46VkNBTEVOREFSDQpWRVJTSU9OOjIuMA0KUFJPRElEOi0vL0NhbHdhcmRlbi8vQ2Fsd2FyZGVuLy9FTg0KQkVHSU46VlRJTUVaT05FDQpUWklEOkFzaWEvU2hhbmdoYWkNCkJFR0lOOlNUQU5EQVJEDQpEVFNUQVJUOjIwMzAwMTAxVDAwMDAwMA0KVFpPRkZTRVRGUk9NOiswODAwDQpUWk9GRlNFVFRPOiswODAwDQpUWk5BTUU6Q1NUDQpFTkQ6U1RBTkRBUkQNCkVORDpWVElNRVpPTkUNCkJFR0lOOlZFVkVOVA0KVUlEOjkwNDIyYzk1LWMzYzAtNGEzYy05YTE1LTNmZjUwZTY1NmIzZA0KRFRTVEFNUDoyMDI3MDEwMVQwNzA1MzJaDQpDUkVBVEVEOjIwMjcwMTAxVDA3MDUzMloNCkRUU1RBUlQ7VFpJRD1Bc2lhL1NoYW5naGFpOjIwMzEwMzA1VDE1MDAwMA0KRFRFTkQ7VFpJRD1Bc2lhL1NoYW5naGFpOjIwMzEwMzA1VDE1MzAwMA0KU1VNTUFSWTpGb2N1cw0KU0VRVUVOQ0U6MA0KRU5EOlZFVkVOVA0KRU5EOlZDQUxFTkRBUg0K","revisions":[{"actions":["create"],"before":null,"after":"QkVHSU46VkNBTEVOREFSDQpWRVJTSU9OOjIuMA0KUFJPRElEOi0vL0NhbHdhcmRlbi8vQ2Fsd2FyZGVuLy9FTg0KQkVHSU46VlRJTUVaT05FDQpUWklEOkFzaWEvU2hhbmdoYWkNCkJFR0lOOlNUQU5EQVJEDQpEVFNUQVJUOjIwMzAwMTAxVDAwMDAwMA0KVFpPRkZTRVRGUk9NOiswODAwDQpUWk9GRlNFVFRPOiswODAwDQpUWk5BTUU6Q1NUDQpFTkQ6U1RBTkRBUkQNCkVORDpWVElNRVpPTkUNCkJFR0lOOlZFVkVOVA0KVUlEOjkwNDIyYzk1LWMzYzAtNGEzYy05YTE1LTNmZjUwZTY1NmIzZA0KRFRTVEFNUDoyMDI3MDEwMVQwNzA1MzJaDQpDUkVBVEVEOjIwMjcwMTAxVDA3MDUzMloNCkRUU1RBUlQ7VFpJRD1Bc2lhL1NoYW5naGFpOjIwMzEwMzA1VDE1MDAwMA0KRFRFTkQ7VFpJRD1Bc2lhL1NoYW5naGFpOjIwMzEwMzA1VDE1MzAwMA0KU1VNTUFSWTpGb2N1cw0KU0VRVUVOQ0U6MA0KRU5EOlZFVkVOVA0KRU5EOlZDQUxFTkRBUg0K","key_before":"","key_after":"","scope":null,"remainder":false,"sources":{"start":"request","duration_minutes":"request","timezone":"preference","calendar":"request","title":"request"}}],"moves_from":null,"moves_to":null,"destination":null,"shared":false}],"cautions":[],"confidence":null,"follows_change":false}','{"approved_digest":null,"asks":{},"card_secrets":[],"outcomes":[{"state":"done","reason":null,"message":"","differences":[],"read_back":"QkVHSU46VkNBTEVOREFSDQpWRVJTSU9OOjIuMA0KUFJPRElEOi0vL0NhbHdhcmRlbi8vQ2Fsd2FyZGVuLy9FTg0KQkVHSU46VlRJTUVaT05FDQpUWklEOkFzaWEvU2hhbmdoYWkNCkJFR0lOOlNUQU5EQVJEDQpEVFNUQVJUOjIwMzAwMTAxVDAwMDAwMA0KVFpOQU1FOkNTVA0KVFpPRkZTRVRGUk9NOiswODAwDQpUWk9GRlNFVFRPOiswODAwDQpFTkQ6U1RBTkRBUkQNCkVORDpWVElNRVpPTkUNCkJFR0lOOlZFVkVOVA0KVUlEOjkwNDIyYzk1LWMzYzAtNGEzYy05YTE1LTNmZjUwZTY1NmIzZA0KRFRTVEFSVDtUWklEPUFzaWEvU2hhbmdoYWk6MjAzMTAzMDVUMTUwMDAwDQpEVEVORDtUWklEPUFzaWEvU2hhbmdoYWk6MjAzMTAzMDVUMTUzMDAwDQpDUkVBVEVEOjIwMjcwMTAxVDA3MDUzMloNCkRUU1RBTVA6MjAyNzAxMDFUMDcwNTMyWg0KU0VRVUVOQ0U6MA0KU1VNTUFSWTpGb2N1cw0KRU5EOlZFVkVOVA0KRU5EOlZDQUxFTkRBUg0K"}],"claim":null,"differences":[],"appeared":[],"successor":null}');
CREATE TABLE sign_ins (
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	user TEXT NOT NULL, 
	server TEXT NOT NULL, 
	username TEXT NOT NULL, 
	sealed_password TEXT NOT NULL, 
	client_id TEXT, 
	audience TEXT, 
	tools JSON, 
	approves BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME, 
	used_at DATETIME, 
	refused_at DATETIME, 
	PRIMARY KEY (id)
);
INSERT INTO "sign_ins" VALUES('3bfafec6c4f0','token','agent 0','http://127.0.0.1:39005/udc41aa6b74/','http://127.0.0.1:39005','udc41aa6b74','gAAAAABrN1A8PUF4Xo9s48LCtVFYPEb2CTLxwRgYnCwwOtwy_N2Kt_3FnnLsOpKdnguH4lIcupYMMx2aOkDyxO_r2O078J8Yttxk-Q6BJ8S9V9zYGmqmG68=',NULL,NULL,'null',0,'2027-01-01 07:05:32.570119',NULL,'2027-01-01 07:05:32.593525',NULL);
INSERT INTO "sign_ins" VALUES('3de88d7b7217','browser','','http://127.0.0.1:39005/udc41aa6b74/','http://127.0.0.1:39005','udc41aa6b74','gAAAAABrN1A8t9V18ZFdpFkYlpZzZNXTY6hy5uTqf0bzdq9YvPPRi0a48NajZ4sBHUpcxxqZcbnic65XBInt3euI8YrhFEDGkKvPSVLEAnsV91sj0yf4N-A=',NULL,NULL,'null',0,'2027-01-01 07:05:32.700172','2027-01-15 07:05:32.700176','2027-01-01 07:05:32.716433',NULL);
CREATE TABLE tokens (
	digest TEXT NOT NULL, 
	sign_in TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	terms JSON NOT NULL, 
	spent BOOLEAN NOT NULL, 
	expires_at DATETIME, 
	PRIMARY KEY (digest)
);
INSERT INTO "tokens" VALUES('f87d931e90a896c37432d7e0e729ad8993085bf4317571fd3ed42c825862ca11','3bfafec6c4f0','access','{}',0,NULL);
INSERT INTO "tokens" VALUES('ed85a4ef31d9a3f74debf92ca17c6085b4f5391626d7e8eed55b9b4c978c4449','3de88d7b7217','cookie','{}',0,'2027-01-15 07:05:32.700176');
CREATE INDEX plans_by_creation ON plans (user, created_at);
CREATE INDEX plans_by_start ON plans (user, started_at);
CREATE INDEX plans_by_state ON plans (state, ended_at);
CREATE INDEX sign_ins_by_user ON sign_ins (user);
CREATE INDEX tokens_by_sign_in ON tokens (sign_in);
COMMIT;
