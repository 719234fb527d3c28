"""Django's own admin with 60 users, on a free port of loopback: `django_admin.py DATABASE PASSWORD`."""

import sys
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server

import django
from django.conf import settings
from django.contrib import admin
from django.contrib.auth import get_user_model
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.urls import path

APPS = ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
CONTEXT = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
FIRST = ("Ada", "Alan", "Edsger", "Grace", "Karen", "Niklaus")
LAST = ("Allen", "Backus", "Dahl", "Floyd", "Hoare", "Hopper", "Knuth", "Liskov", "Milner", "Naur")

settings.configure(
    SECRET_KEY="only for this benchmark",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[1]}},
    INSTALLED_APPS=[f"django.contrib.{name}" for name in APPS],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": CONTEXT},
        }
    ],
)
django.setup()
urlpatterns = [path("admin/", admin.site.urls)]


class Server(ThreadingMixIn, WSGIServer):
    request_queue_size = 128


call_command("migrate", verbosity=0)
users = get_user_model().objects
users.create_superuser("admin", "admin@example.com", sys.argv[2])
for first, last in ((first, last) for first in FIRST for last in LAST):
    name = f"{first}.{last}".lower()
    users.create_user(name, f"{name}@example.com", first_name=first, last_name=last)
server = make_server("127.0.0.1", 0, StaticFilesHandler(get_wsgi_application()), Server)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
