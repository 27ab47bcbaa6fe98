"""Who may use the site's Prolific token, which reaches every study and all the money of that account."""

from django.contrib.auth.models import Permission, User

APP, PERMISSION = "annotation", "use_prolific_token"


def may_use_token(user: User) -> bool:
    """Administrators always may. A backup does not hold this right, since another site has another token."""
    return user.has_perm(f"{APP}.{PERMISSION}")


def is_allowed_token(user: User) -> bool:
    """By an administrator's word, which stands while the account is deactivated."""
    return user.user_permissions.filter(codename=PERMISSION).exists()


def allow_token(user: User, *, allowed: bool) -> None:
    permission = Permission.objects.get(content_type__app_label=APP, codename=PERMISSION)
    if allowed:
        user.user_permissions.add(permission)
    else:
        user.user_permissions.remove(permission)
