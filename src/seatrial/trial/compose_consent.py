"""Holding a task that Harbor runs to the consent that its Compose files need in Seatrial."""

from seatrial._util.cancel import Cancel
from seatrial._util.errors import SeatrialError
from seatrial.engines.docker.cli import find_plugin
from seatrial.engines.docker.compose.project import allowed_model
from seatrial.engines.protocol import BuildError, ImageSource, UnsupportedError
from seatrial.settings import Settings
from seatrial.task import TaskFolder
from seatrial.task.folder import COMPOSE_FILE
from seatrial.trial.containers.images import project_source
from seatrial.trial.variables import HostVariables, asked_for, definitions_of


def require_allowed_compose(task: TaskFolder, settings: Settings) -> None:
    definitions = [definition for definition in definitions_of(task) if definition.uses_compose]
    if not (program := definitions and find_plugin("compose")):
        return  # Without Compose, Harbor cannot start them on this machine either.
    variables = HostVariables.of(settings)
    for definition in definitions:
        try:
            with variables.masks(asked_for(definition)).blanking_errors():
                main = ImageSource(definition.context, definition.image)
                hosts = variables.for_compose(definition, [])
                source = project_source(main, definition, variables, hosts)
                allowed_model(program, source, settings.allow_compose, Cancel())
        except (BuildError, UnsupportedError) as error:
            file = f"{task.path.name}/{definition.context.name}/{COMPOSE_FILE}"
            raise SeatrialError(f"{file}: {error}") from error
