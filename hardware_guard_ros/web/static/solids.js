// Draws flat-shaded solids with WebGL.

import { cross, sub } from "./space.js";

const VERTEX = `
attribute vec3 point, normal;
uniform vec3 at, size, eye;
uniform vec4 turn;
uniform mat3 axes;
uniform vec2 lens;
uniform float range, behind;
varying float light;
vec3 turned(vec3 v) { return v + 2.0 * cross(turn.xyz, cross(turn.xyz, v) + turn.w * v); }
void main() {
  vec3 seen = (at + turned(point * size) - eye) * axes;
  vec3 facing = normalize(turned(normal)) * axes;
  facing *= dot(facing, seen) > 0.0 ? -1.0 : 1.0;
  light = 0.42 + 0.5 * max(dot(facing, vec3(-0.36, 0.66, 0.66)), 0.0) + 0.14 * abs(facing.z);
  gl_Position = vec4(seen.xy * lens, -seen.z - range * 0.2 * -seen.z / (behind - seen.z), -seen.z);
}`;
const FRAGMENT = `
precision mediump float;
uniform vec4 colour;
varying float light;
void main() { gl_FragColor = vec4(colour.rgb * light * colour.a, colour.a); }`;

export class Solids {
  static on(canvas) {
    const gl = canvas.getContext("webgl", { antialias: true });
    return gl && new Solids(gl);
  }

  constructor(gl) {
    this.gl = gl;
    const program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    ["point", "normal"].forEach((name, i) => gl.bindAttribLocation(program, i, name));
    gl.linkProgram(program);
    gl.useProgram(program);
    const names = ["at", "size", "eye", "turn", "axes", "lens", "range", "behind", "colour"];
    this.uniform = Object.fromEntries(names.map((name) => [name, gl.getUniformLocation(program, name)]));
    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    [0, 1].forEach((i) => gl.enableVertexAttribArray(i));
  }

  mesh({ vertices, faces }) {
    const { gl } = this;
    const numbers = faces.flatMap((face) => {
      const [a, b, c] = face.map((i) => vertices[i]);
      const normal = cross(sub(b, a), sub(c, a)).map((value) => value * 1e4 + 1e-6);
      return [...a, ...normal, ...b, ...normal, ...c, ...normal];
    });
    const buffer = gl.createBuffer();
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(numbers), gl.STATIC_DRAW);
    return { buffer, count: faces.length * 3 };
  }

  // Each layer is a list of { mesh, pose, colour, size }. A ghost shows only its nearest surface.
  draw(view, layers) {
    const { gl, uniform } = this;
    gl.viewport(0, 0, gl.canvas.width, gl.canvas.height);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniform3fv(uniform.eye, view.eye);
    gl.uniformMatrix3fv(uniform.axes, false, view.axes.flat());
    gl.uniform2fv(uniform.lens, view.lens);
    gl.uniform1f(uniform.range, view.range);
    for (const { items, ghost, glass } of layers) {
      gl.depthMask(!glass);
      gl.uniform1f(uniform.behind, ghost ? 0.012 : 0); // so that a solid in the same place wins
      gl.depthFunc(gl.LESS);
      if (ghost) {
        gl.colorMask(false, false, false, false);
        items.forEach((item) => this.#one(item));
        gl.colorMask(true, true, true, true);
        gl.depthFunc(gl.LEQUAL);
      }
      items.forEach((item) => this.#one(item));
    }
  }

  #one({ mesh, pose, colour, size = [1, 1, 1] }) {
    const { gl, uniform } = this;
    gl.bindBuffer(gl.ARRAY_BUFFER, mesh.buffer);
    [0, 1].forEach((i) => gl.vertexAttribPointer(i, 3, gl.FLOAT, false, 24, 12 * i));
    gl.uniform3fv(uniform.at, pose.slice(0, 3));
    gl.uniform4fv(uniform.turn, pose.slice(3));
    gl.uniform3fv(uniform.size, size);
    gl.uniform4fv(uniform.colour, colour);
    gl.drawArrays(gl.TRIANGLES, 0, mesh.count);
  }
}
