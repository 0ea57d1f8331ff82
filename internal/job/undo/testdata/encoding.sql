-- case japanese
CREATE TABLE "注文" ("番号" text PRIMARY KEY, "品名" text, "表" text);
INSERT INTO "注文" VALUES ('一', '茶\', 'ソ'), ('二', '米', '能'), ('三', '酒', NULL);
CREATE TABLE "顧客" (id int PRIMARY KEY, "名前" text DEFAULT '名無し');
INSERT INTO "顧客" VALUES (1, '山田');
-- bad
DELETE FROM "注文" WHERE "番号" = '一';
UPDATE "注文" SET "品名" = '水';
DROP TABLE "顧客";
-- good
UPDATE "注文" SET "表" = '裏' WHERE "番号" = '二';
-- backup
