from django.urls import path

from cutcard.api import account, bets, books, history, lobby, operators, tables
from cutcard.api.openapi import views

app_name = "api"
urlpatterns = [
    path("bets", bets.Bets.as_view()),
    path("tables", tables.Tables.as_view()),
    path("tables/<str:code>", tables.OneTable.as_view()),
    path("tables/<str:code>/roads", tables.TableRoads.as_view()),
    path("tables/<str:code>/rounds", tables.TableRounds.as_view()),
    path("rounds/<int:id>", tables.OneRound.as_view()),
    path("rounds/<int:id>/disputes", tables.RoundDisputes.as_view()),
    path("me", account.Me.as_view()),
    path("me/token", account.Token.as_view()),
    path("me/transactions", account.Transactions.as_view()),
    path("me/rounds", history.PlayedRounds.as_view()),
    path("me/corrections/unseen", history.UnseenCorrections.as_view()),
    path("me/corrections/seen", history.SeenCorrections.as_view()),
    path("me/disputes", account.Disputes.as_view()),
    path("me/limits", account.Limits.as_view()),
    path("me/limits/confirm", account.LimitConfirmation.as_view()),
    path("me/exclusion", account.Exclusion.as_view()),
    path("operator/players", operators.Players.as_view()),
    path("operator/players/<str:external_id>", operators.OnePlayer.as_view()),
    path("operator/players/<str:external_id>/limits/confirm", operators.LimitConfirmation.as_view()),
    path("operator/players/<str:external_id>/transfers", operators.Transfers.as_view()),
    path("operator/players/<str:external_id>/tokens", operators.Tokens.as_view()),
    path("operator/transactions", operators.Transactions.as_view()),
    path("operator/bets", books.Bets.as_view()),
    path("operator/summary", books.Summary.as_view()),
    path("operator/disputes", books.Disputes.as_view()),
    path("operator/tables", lobby.Tables.as_view()),
    path("operator/tables/<str:code>/roads", lobby.TableRoads.as_view()),
    path("operator/rounds/<int:id>", lobby.OneRound.as_view()),
    path("operator/limit-sets", lobby.LimitSets.as_view()),
    path("operator/keys", operators.Keys.as_view()),
    path("operator/keys/<int:id>", operators.OneKey.as_view()),
    path("schema", views.Schema.as_view(), name="schema"),
    path("docs", views.Docs.as_view()),
    path("wallet/schema", views.WalletSchema.as_view(), name="wallet-schema"),
    path("wallet/docs", views.WalletDocs.as_view()),
]
