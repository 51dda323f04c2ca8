"""`GET /docs`: the API's description, from files that the server has itself."""

from fastapi import APIRouter
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse

# Where `FastAPIOffline` serves Swagger's files.
STATIC_FOLDER = "static-offline-docs"
router = APIRouter()


@router.get("/docs", include_in_schema=False)
async def docs() -> HTMLResponse:
    """Its addresses are relative, so that it works behind a proxy that adds a path."""
    return get_swagger_ui_html(
        title="gpner",
        openapi_url="openapi.json",
        swagger_js_url=f"{STATIC_FOLDER}/swagger-ui-bundle.js",
        swagger_css_url=f"{STATIC_FOLDER}/swagger-ui.css",
        swagger_favicon_url="data:,",
    )
