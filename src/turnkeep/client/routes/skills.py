"""Routes for skills."""


class SkillRoutes:
    pass
