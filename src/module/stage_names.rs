//! The names that glslang gives to stages, which are also the extensions of GLSL files.

use crate::ir::ExecutionModel;

const NAMES: &[(ExecutionModel, &str)] = &[
    (ExecutionModel::Vertex, "vert"),
    (ExecutionModel::TessellationControl, "tesc"),
    (ExecutionModel::TessellationEvaluation, "tese"),
    (ExecutionModel::Geometry, "geom"),
    (ExecutionModel::Fragment, "frag"),
    (ExecutionModel::GLCompute, "comp"),
    (ExecutionModel::TaskNV, "task"),
    (ExecutionModel::TaskEXT, "task"),
    (ExecutionModel::MeshNV, "mesh"),
    (ExecutionModel::MeshEXT, "mesh"),
    (ExecutionModel::RayGenerationKHR, "rgen"),
    (ExecutionModel::IntersectionKHR, "rint"),
    (ExecutionModel::AnyHitKHR, "rahit"),
    (ExecutionModel::ClosestHitKHR, "rchit"),
    (ExecutionModel::MissKHR, "rmiss"),
    (ExecutionModel::CallableKHR, "rcall"),
];

pub fn stage_extension(model: ExecutionModel) -> Option<&'static str> {
    NAMES.iter().find(|it| it.0 == model).map(|it| it.1)
}

pub fn is_stage_extension(extension: &str) -> bool {
    NAMES.iter().any(|it| it.1 == extension)
}
