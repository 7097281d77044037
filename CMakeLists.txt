cmake_minimum_required(VERSION 3.20.6...3.28.0 FATAL_ERROR)

project(RFTimeSeries)

# Slicer requires these addresses. example.org is a placeholder until the project has a public one.
set(EXTENSION_HOMEPAGE "https://example.org/RFTimeSeries")
set(EXTENSION_ICONURL "${EXTENSION_HOMEPAGE}/Resources/Icons/RFTimeSeries.png")
set(EXTENSION_SCREENSHOTURLS "${EXTENSION_HOMEPAGE}/docs/images/slicer-example.jpg")
set(EXTENSION_CONTRIBUTORS "The RFTimeSeries developers")
set(EXTENSION_DESCRIPTION "Tissue typing from ultrasound RF time series. For research only, not for diagnosis.")
set(EXTENSION_DEPENDS "NA")
set(EXTENSION_LICENSE_FILE "${CMAKE_CURRENT_SOURCE_DIR}/LICENSE")
set(EXTENSION_README_FILE "${CMAKE_CURRENT_SOURCE_DIR}/README.md")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(RFTimeSeries)

# From here, since Slicer leaves paths with "../" out of the package. They land beside the module file.
file(GLOB_RECURSE logic_scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" RFTimeSeriesLogic/*.py)
file(GLOB_RECURSE data_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" RFTimeSeriesLogic/* Resources/*)
list(FILTER data_files EXCLUDE REGEX "\\.pyc?$")
slicerMacroBuildScriptedModule(NAME RFTimeSeriesLogic SCRIPTS ${logic_scripts} RESOURCES ${data_files} LICENSE)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
