<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.onnx_scalpel.Scalpel</id>
  <name>Scalpel</name>
  <summary>Surgery on ONNX graphs</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <description>
    <p>
      Scalpel opens an ONNX model of any size and shows the shape of every tensor. Mark outputs, bound
      data-dependent sizes, fold constants, convert to FP16 or cut the graph. Undo any step, and check that the
      results still match before you save.
    </p>
  </description>
  <launchable type="desktop-id">onnx-scalpel.desktop</launchable>
  <provides>
    <binary>onnx-scalpel</binary>
    <mediatype>application/x-onnx</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
